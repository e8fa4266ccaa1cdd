import type { FileDiff } from "../../core/change.ts";
import { ReticleError } from "../../core/error.ts";
import type { Revision, Source } from "../../ports/source.ts";
import { showPath } from "../../code/diff/refusals.ts";
import { BlobReader } from "./blobs.ts";
import { compare } from "./compare.ts";
import type { Repository } from "./run.ts";
import { commitSnapshot, type Snapshot, sourceOf } from "./snapshots.ts";

/** The change from one commit to the other, whatever is checked out. `cwd` is the root, or a bare repository. */
export async function diffCommits(repository: Repository, from: string, to: string): Promise<FileDiff[]> {
  const source = openCommits(repository, { base: from, head: to, trusted: from });
  try {
    return await compare(repository, { command: "diff-tree", revisions: [from, to], paths: [] }, source);
  } finally {
    await source.close();
  }
}

/** Reads git's objects, never the working tree. No process starts before the first read. */
export function openCommits(repository: Repository, commits: Record<Revision, string>): Source {
  const blobs = new BlobReader(repository);
  const snapshots = new Map<string, Snapshot>();
  const at = (commit: string): Snapshot => {
    assertRefName(commit);
    const snapshot = snapshots.get(commit) ?? commitSnapshot(repository, blobs, commit);
    snapshots.set(commit, snapshot);
    return snapshot;
  };
  return sourceOf({ base: at(commits.base), head: at(commits.head), trusted: at(commits.trusted) }, blobs);
}

/** Git would read a name that starts with a dash as an option. */
export function assertRefName(ref: string): void {
  if (/^-|^\s*$|\p{Cc}/u.test(ref)) {
    throw new ReticleError("usage", `"${showPath(ref)}" is not a valid ref. Name a branch, a tag or a commit.`);
  }
}
