import { findRoot, ifGitFails, type Repository } from "./repository.ts";
import { runGit } from "./run.ts";

// What a repository knows of the commits that a forge names. Nothing here writes to it.

/** Undefined outside a clone, and in a partial one: reading that would fetch into it. */
export async function openReadableClone(repository: Repository): Promise<Repository | undefined> {
  const cwd = await findRoot(repository);
  if (cwd === undefined) return undefined;
  const partial = await ask(
    repository,
    "config",
    "--get-regexp",
    "^(remote\\..*\\.promisor|extensions\\.partialclone)",
  );
  return partial ? undefined : { ...repository, cwd };
}

/** False for a branch's name too: a local branch says nothing about the forge's. */
export async function hasCommit(repository: Repository, commit: string): Promise<boolean> {
  return /^[0-9a-f]{40,64}$/.test(commit) && (await ask(repository, "cat-file", "-t", commit)) === "commit";
}

export function mergeBaseOf(repository: Repository, one: string, other: string): Promise<string | undefined> {
  return ask(repository, "merge-base", one, other);
}

/** Read from the commit itself, because a shallow clone hides the parents everywhere else. */
export async function parentsOf(repository: Repository, commit: string): Promise<string[]> {
  const [header = ""] = (await ask(repository, "cat-file", "commit", commit))?.split("\n\n") ?? [];
  return header.match(/(?<=^parent )[0-9a-f]+$/gm) ?? [];
}

async function ask(repository: Repository, ...args: string[]): Promise<string | undefined> {
  return (await runGit(repository, args).catch(ifGitFails(undefined)))?.trim() || undefined;
}
