import { randomUUID } from "node:crypto";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { showPath } from "../code/diff/refusals.ts";
import type { EditedFile } from "../code/edits.ts";
import { messageOf, ReticleError } from "../core/error.ts";
import { type Repository, runGit } from "./git/run.ts";
import { pathInside } from "./inside.ts";

/** Undefined for a file that may be created. Refuses what is not the repository's own file. `cwd` is the root. */
export async function readForEditing(repository: Repository, path: string): Promise<Buffer | undefined> {
  try {
    const file = pathInside(repository.cwd, path);
    // Unlike the rest of git, this command refuses to be told that paths are literal.
    const ignored = await runGit(repository, ["--no-literal-pathspecs", "check-ignore", "--", `./${path}`], {
      okExitCodes: [1],
    });
    if (ignored) throw new Error("git ignores it");
    return readIfThere(file);
  } catch (cause) {
    if (cause instanceof ReticleError && cause.code !== "git") throw cause;
    throw new ReticleError("usage", `Cannot edit ${showPath(path)}: ${messageOf(cause)}.`, { cause });
  }
}

export function readIfThere(file: string): Buffer | undefined {
  const stats = fs.lstatSync(file, { throwIfNoEntry: false });
  if (stats && !stats.isFile()) throw new Error("it is not a regular file");
  return stats && fs.readFileSync(file);
}

/** Writes every file or none. Synchronous, so that no signal handler can end the process half-way. */
export function writeEdits(root: string, files: EditedFile[]): void {
  const undo: (() => void)[] = [];
  let current = "";
  try {
    const drafts = files.map(({ path, before, after }) => {
      const file = pathInside(root, (current = path));
      const now = readIfThere(file);
      if (before ? !now?.equals(before) : now) throw new Error("it was changed meanwhile");
      const created = fs.mkdirSync(dirname(file), { recursive: true });
      const draft = join(dirname(file), `.reticle-${randomUUID()}`);
      undo.push(() => fs.rmSync(created ?? draft, { recursive: true, force: true }));
      writeLike(now && file, draft, after);
      return { path, file, draft, before };
    });
    for (const { path, file, draft, before } of drafts) {
      current = path;
      fs.renameSync(draft, file);
      undo.push(() => (before ? fs.writeFileSync(file, before) : fs.rmSync(file)));
    }
  } catch (cause) {
    for (const step of undo.reverse()) step();
    const message = `Cannot write ${showPath(current)}: ${messageOf(cause).replace(/\.$/, "")}. No file was changed.`;
    throw new ReticleError("storage", message, { cause });
  }
}

/** The draft takes the original's place, so it needs its mode and its owner. */
function writeLike(original: string | undefined, draft: string, content: Buffer): void {
  if (original === undefined) return fs.writeFileSync(draft, content, { flag: "wx" });
  fs.accessSync(original, fs.constants.W_OK);
  const { mode, uid, gid } = fs.statSync(original);
  fs.writeFileSync(draft, content, { flag: "wx", mode });
  if (process.getuid?.() === 0) fs.chownSync(draft, uid, gid);
  fs.chmodSync(draft, mode);
}
