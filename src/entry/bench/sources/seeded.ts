import { basename, join, resolve } from "node:path";
import { DEFAULT_SETTINGS } from "../../../settings/settings.ts";
import { runGit, type Repository } from "../../../adapters/git/run.ts";
import { triage } from "../../../review/triage/triage.ts";
import { openCase, withSource, type BenchCase, type CaseSource, type Commits } from "../case.ts";
import { draw, shuffled } from "../statistics.ts";
import { plantIn } from "../plant/plant.ts";
import { caseIdOf, readHistory, elsewhere } from "./history.ts";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";

const RECENT_COMMITS = 500;
const CONTROL_SHARE = 0.25;

/** Recent commits, most of them with one planted defect. */
export async function openSeeded(repository: Repository, seed: string): Promise<CaseSource> {
  const commits = await readHistory(repository, RECENT_COMMITS);
  const scratch = await openScratch(repository);
  const repo = basename(repository.cwd);
  return {
    description: `Defects planted in commits of ${repo}, with the seed ${seed}.`,
    offers: shuffled(commits, seed, ({ id }) => id).map((commit) => {
      const { id: head, parent: base } = commit;
      const id = caseIdOf(commit);
      return { id, open: () => seedCase({ id, repo }, { repository, base, head }, scratch, `${seed} ${head}`) };
    }),
    whenEmpty:
      "No recent commit adds code in which a defect can be planted. Fetch more history, or use --source manifest.",
    close: () => scratch.remove(),
  };
}

async function seedCase(
  names: Pick<BenchCase, "id" | "repo">,
  commits: Commits,
  scratch: Scratch,
  seed: string,
): Promise<BenchCase | undefined> {
  const original = await openCase({ ...names, bugs: [] }, commits);
  const planted = await withSource(original, async (source) => {
    const { kept } = await triage(original.change.files, DEFAULT_SETTINGS, source);
    return plantIn(kept, source, seed);
  });
  if (!planted) return undefined;

  const { bug, sound, faulty } = planted;
  const tree = await scratch.replaceFile(commits.head, bug.path, { from: sound, to: faulty });
  if (tree === undefined) return undefined;
  const seeded = await openCase(
    { ...names, bugs: [bug] },
    { ...commits, planted: { repository: scratch.repository, tree } },
  );
  // The defect may undo the commit's own edit, and then the diff does not show it.
  const added = seeded.change.files.find(({ path }) => path === bug.path)?.addedRanges ?? [];
  if (!added.some(([first, last]) => first <= bug.endLine && last >= bug.startLine)) return undefined;
  // Drawn last, so that controls too are commits that could be planted, and the two groups differ in nothing else.
  return draw(seed, "control") < CONTROL_SHARE ? original : seeded;
}

/** A throwaway repository that borrows the objects of the user's, and holds the planted files. */
interface Scratch {
  /** Reads the objects of both. */
  repository: Repository;
  /** The tree of `commit` with one file changed. Undefined if `from` is not that file byte for byte. */
  replaceFile(commit: string, path: string, texts: { from: string; to: string }): Promise<string | undefined>;
  remove(): Promise<void>;
}

async function openScratch(original: Repository): Promise<Scratch> {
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
