import { ifGitFails } from "./repository.ts";
import { type Repository, runGit } from "./run.ts";

/** The commits after `base` that HEAD holds, oldest first. */
export async function listCommits(repository: Repository, base: string): Promise<string[]> {
  return (await runGit(repository, ["rev-list", "--reverse", `${base}..HEAD`, "--"])).split("\n").filter(Boolean);
}

/** Where HEAD parted from a commit. Undefined if this clone cannot tell. */
export async function findBase(repository: Repository, commit: string | null): Promise<string | undefined> {
  if (commit === null) return undefined;
  return (await runGit(repository, ["merge-base", commit, "HEAD"]).catch(ifGitFails(""))).trim() || undefined;
}
