import { ReticleError } from "../core/error.ts";
import type { Repository } from "./repository.ts";
import { runGit } from "./run.ts";

// What a repository knows of the commits that a forge names. Nothing here writes to it.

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

/** For `catch`: a git that is absent or lacks the objects leaves the question to the forge. */
export function unlessGitFails(error: unknown): undefined {
  if (error instanceof ReticleError && error.code === "git") return undefined;
  throw error;
}

async function ask(repository: Repository, ...args: string[]): Promise<string | undefined> {
  return (await runGit(repository, args).catch(unlessGitFails))?.trim() || undefined;
}
