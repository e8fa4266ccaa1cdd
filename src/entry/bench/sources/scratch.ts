import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { runGit, type Repository } from "../../../adapters/git/run.ts";
import { elsewhere } from "./elsewhere.ts";

/** A throwaway repository that borrows the objects of the user's, and holds the planted files. */
export interface Scratch {
  /** Reads the objects of both. */
  repository: Repository;
  /** The tree of `commit` with one file changed. Undefined if `from` is not that file byte for byte. */
  replaceFile(commit: string, path: string, texts: { from: string; to: string }): Promise<string | undefined>;
  remove(): Promise<void>;
}

export async function openScratch(original: Repository): Promise<Scratch> {
  const facts = await runGit(original, ["rev-parse", "--show-object-format", "--git-path", "objects"]);
  const [format, objects = ""] = facts.split("\n");
  const cwd = await mkdtemp(join(tmpdir(), "reticle-bench-"));
  const remove = (): Promise<void> => rm(cwd, { recursive: true, force: true, maxRetries: 3 });

  // Writing is done without the loan: git touches the time of any borrowed object that it is asked to write again.
  const writer: Repository = { ...original, cwd, env: { ...elsewhere(original.env), GIT_DIR: cwd } };
  const loan = `"${resolve(original.cwd, objects).replace(/["\\]/g, "\\$&")}"`;
  const repository = { ...writer, env: { ...writer.env, GIT_ALTERNATE_OBJECT_DIRECTORIES: loan } };
  const write = async (args: string[], input?: string): Promise<string> =>
    (await runGit(writer, args, { input })).trim();
  await write(["init", "--quiet", "--bare", "--template=", `--object-format=${format}`]).catch(
    async (error: unknown) => {
      await remove();
      throw error;
    },
  );

  async function graft(tree: string, [name, ...deeper]: string[], blob: string): Promise<string> {
    if (name === undefined) return blob;
    const entries = (await runGit(repository, ["ls-tree", "-z", tree])).split("\0");
    const index = entries.findIndex((entry) => entry.slice(entry.indexOf("\t") + 1) === name);
    const [mode, type, id = ""] = entries[index]?.split(/[ \t]/) ?? [];
    const grafted = `${mode} ${type} ${await graft(id, deeper, blob)}\t${name}`;
    return write(["mktree", "-z", "--missing"], entries.with(index, grafted).join("\0"));
  }

  const replaceFile: Scratch["replaceFile"] = async (commit, path, { from, to }) => {
    const stored = (await runGit(repository, ["rev-parse", `${commit}:${path}`])).trim();
    if (stored !== (await write(["hash-object", "--stdin"], from))) return undefined;
    return graft(commit, path.split("/"), await write(["hash-object", "-w", "--stdin"], to));
  };
  return { repository, replaceFile, remove };
}
