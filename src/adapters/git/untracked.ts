import { copyFile, mkdtemp, rm, stat, utimes } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { messageOf, ReticleError } from "../../core/error.ts";
import { MAX_DIFF_FILES, tooManyFiles } from "../../code/diff/limits.ts";
import type { Checkout } from "./checkout.ts";
import { type Repository, runGit } from "./run.ts";

/**
 * Runs `use` with a throwaway copy of the index that also lists the untracked files. One diff then covers both kinds,
 * and sees a file that was moved without `git mv` as a rename. Nothing is written to the repository.
 */
export async function withUntracked<Result>(
  checkout: Checkout,
  untracked: string[],
  use: (repository: Repository) => Promise<Result>,
): Promise<Result> {
  if (untracked.length === 0) return use(checkout.repository);
  if (untracked.length > MAX_DIFF_FILES) throw tooManyFiles();
  const folder = await mkdtemp(join(tmpdir(), "reticle-index-")).catch(refuseScratchFailure);
  try {
    const index = join(folder, "index");
    await copyIndex(checkout.indexFile, index).catch(refuseScratchFailure);
    const repository = { ...checkout.repository, env: { ...checkout.repository.env, GIT_INDEX_FILE: index } };
    // An entry without timestamps counts as changed, so git reads the file and never looks for this blob.
    const placeholder = "1".repeat(checkout.emptyTree.length);
    const input = untracked.map((path) => `100644 ${placeholder}\t${path}\0`).join("");
    await runGit(repository, ["update-index", "--add", "--replace", "-z", "--index-info"], { input });
    return await use(repository);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

async function copyIndex(from: string, to: string): Promise<void> {
  const stats = await stat(from).catch(() => undefined);
  if (!stats) return;
  await copyFile(from, to);
  // Git looks inside files that are as new as the index. A newer copy would hide their edits.
  const seconds = Math.floor(stats.mtimeMs / 1000);
  await utimes(to, seconds, seconds);
}

function refuseScratchFailure(cause: unknown): never {
  const message = `Cannot read the untracked files: ${messageOf(cause)}. Set TMPDIR to a writable folder.`;
  throw new ReticleError("git", message, { cause });
}
