import * as z from "zod";
import type { FileDiff } from "../../core/change.ts";
import { ReticleError } from "../../core/error.ts";
import type { PullRequest } from "../../ports/forge.ts";
import type { Api } from "./api.ts";

/** Checked on arrival, because commit ids become arguments of git. */
export const CommitId = z.string().regex(/^[0-9a-f]{7,64}$/);

/** Larger files are not downloaded. */
export const MAX_FILE_BYTES = 10_000_000;

/** As many as GitHub lists in one reply. */
export const MAX_COMMITS = 250;

/** Where a pull request stands in the repository's history. */
export interface Outline {
  mergeBase: string;
  /** True if the forge's word on the merge base may be out of date, so that git's is better. */
  mergeBaseIsGuess: boolean;
  baseTip: string;
  /** The default branch's tip; its name if the forge would not tell. */
  trusted: string;
  /** Commits that the forge itself made by merging the head into the base, as CI checks them out. */
  testMerges: string[];
  /** Oldest first. */
  commits: { id: string; message: string }[];
  /** The forge has more commits than these. */
  commitsAreCut: boolean;
  readFiles(): Promise<{ files: FileDiff[]; unlistedFiles: number }>;
}

/** What a forge's API tells about code. A file whose patch it withholds is marked `unavailable`. */
export interface Remote {
  /** The user name that goes with the token when it is given to git. */
  gitUser: string;
  /** True where the API tells so little that fetching the commits is the better way. */
  prefersGit: boolean;
  readOutline(pullRequest: PullRequest): Promise<Outline>;
  /** Undefined unless `to` descends from `from` and every file is listed. */
  compare(from: string, to: string): Promise<FileDiff[] | undefined>;
  /** Undefined for all but a regular file of a bearable size. */
  readFile(ref: string, path: string): Promise<Uint8Array | undefined>;
  /** Where a symlink points, from its folder. */
  readLink(ref: string, path: string): Promise<string | undefined>;
  /** The regular files, as far as the forge will list them. `objectIds` is by path, and covers links too. */
  listFiles(
    ref: string,
  ): Promise<{ paths: string[]; links: string[]; complete: boolean; objectIds?: Map<string, string> }>;
}

export function headMoved(): ReticleError {
  return new ReticleError("forge", "The pull request changed while it was being read. Run the review again.");
}

const BranchReply = z.object({ commit: z.object({ sha: CommitId.optional(), id: CommitId.optional() }) });

/** The commit at the tip of the branch that `path` describes. The three forges differ only in the field's name. */
export async function readTip(api: Api, path: string): Promise<string | undefined> {
  const commit = (await api.find(path, BranchReply))?.commit;
  return commit?.sha ?? commit?.id;
}
