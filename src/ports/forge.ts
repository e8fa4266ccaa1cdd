import type { FileDiff, Side } from "../core/change.ts";
import type { Source } from "./source.ts";
import type { Warning } from "../core/warning.ts";

export type ForgeKind = "github" | "gitea" | "gitlab";

/** Which pull request, on a forge whose address and token came from the environment or the operator. */
export interface PullRequestTarget {
  forge: ForgeKind;
  /** The REST root, such as `https://api.github.com` or `https://git.example.com/api/v1`. */
  apiUrl: string;
  token: string | undefined;
  /** `owner/name`; on GitLab the project's whole path. */
  repository: string;
  number: number;
}

export type RepositoryTarget = Omit<PullRequestTarget, "number">;

export interface PullRequest {
  number: number;
  url: string;
  title: string;
  description: string;
  author: string;
  labels: string[];
  state: "open" | "closed" | "merged";
  draft: boolean;
  fromFork: boolean;
  defaultBranch: string;
  baseBranch: string;
  headBranch: string;
  head: string;
}

/** Times are as in `Comment.createdAt`. */
export interface ListedPullRequest extends Omit<PullRequest, "defaultBranch"> {
  createdAt: string;
  updatedAt: string;
  /** When it was merged or closed. */
  closedAt: string | undefined;
}

/** The pull request's own changes, from its merge base to one head. */
export interface Contents {
  mergeBase: string;
  files: FileDiff[];
  /** Changed files that the forge would not even name. */
  unlistedFiles: number;
  commitMessages: string[];
  /** The ids of its own commits, oldest first. */
  commits: string[];
  /** If false the list is cut or out of date, and a commit that it lacks may still be in the history. */
  allCommitsListed: boolean;
  /** The folder of a git repository that holds the head and the merge base. Undefined if they cannot be fetched. */
  fetchCommits(): Promise<string | undefined>;
  /** Its `trusted` revision is the tip of the default branch. */
  source: Source;
}

/** `unusable`: rebased, force-pushed, the old commit gone, or more files than the forge lists. */
export type Comparison = { kind: "ahead"; files: FileDiff[] } | { kind: "unusable" };

export interface Comment {
  id: string;
  url: string;
  author: string;
  body: string;
  /** ISO 8601 in UTC, so that two compare as text. Most forges count whole seconds. */
  createdAt: string;
  /** Written by a program's account, as far as the forge or the account's name tells. */
  byBot: boolean;
  /** On a line of the code, not in the conversation. */
  inThread: boolean;
  /** Written by the token's account, or by one that the forge was told to `believe`. */
  ours: boolean;
  /** Edited by another account, as far as the forge tells. */
  tampered: boolean;
}

/** As an event tells of it. */
export type NewComment = Pick<Comment, "author" | "body" | "inThread"> & { id: string | undefined };

export interface Thread {
  id: string;
  path: string;
  /** The comment that opened it. */
  opening: Comment;
  replies: Comment[];
  /** Logins of those who gave the opening comment a thumbs-down. */
  thumbsDown: string[];
  resolved: boolean;
  /** Undefined too when the forge resolved it by itself. */
  resolvedBy: { login: string; ours: boolean } | undefined;
}

/** Oldest first, all pages. */
export interface History {
  comments: Comment[];
  threads: Thread[];
}

export interface InlineComment {
  path: string;
  /** The path before a rename; else the same. */
  oldPath: string;
  side: Side;
  startLine: number;
  endLine: number;
  /** The old number of `endLine` when it is an unchanged line: GitLab wants both. */
  unchangedOldLine: number | undefined;
  body: string;
}

/** `unknown`: the write may have happened, so read back before repeating it. */
export type Write =
  | { outcome: "done" }
  | { outcome: "rejected"; reason: "forbidden" | "rate-limited" | "invalid" | "gone"; message: string }
  | { outcome: "unknown"; message: string };

export interface CommitStatus {
  state: "pending" | "success" | "failure" | "error";
  /** False where a run knows that no gate is set. A forge on which any status can block a merge then sets none. */
  gated?: boolean;
  description: string;
  url: string;
}

/** How this forge wants things written. */
export interface Dialect {
  maxBodyLength: number;
  /** The info string of a fence that offers a one-click change of this many lines; undefined without that feature. */
  suggestionTag(lineCount: number): string | undefined;
  linkTo(place: { commit: string; path: string; startLine: number; endLine: number }): string;
}

/** One repository on one forge. Reads retry, then reject with a `forge` error. */
export interface ForgeRepository {
  /** From now on, counts these accounts' comments as ours too; by default the forge's CI account. Not for a run that posts. */
  believe(accounts?: string[]): void;
  canWrite(login: string): Promise<boolean>;
  /** Undefined if there is no such issue, if it is confidential, or if the number is a pull request's. */
  readIssue(number: number): Promise<{ title: string; body: string } | undefined>;
  /** The most recently updated first. A page is fetched only when it is reached, so stop when you have enough. */
  listPullRequests(state: "open" | "all"): AsyncIterable<ListedPullRequest>;
  /** Many at little cost, in any order. On GitHub they lack who edited or resolved what; elsewhere, reactions. */
  readHistories(pullRequests: ListedPullRequest[]): AsyncIterable<{ pullRequest: ListedPullRequest; history: History }>;
  /** Our own threads on the repository's merged pull requests, newest first, in a bounded number of requests. */
  readMergedThreads(): Promise<(Thread & { pullRequestUrl: string })[]>;
}

/**
 * One pull request of that repository. Writes are tried once and never reject: recovery is the reconciler's job, so
 * that it is written once for all forges. Open each body with a `<!-- reticle:` marker, or it may start another run.
 */
export interface Forge extends ForgeRepository {
  readonly dialect: Dialect;

  readPullRequest(): Promise<PullRequest>;
  /** Exactly at `pullRequest.head`, or a rejection. The caller closes the source. */
  readContents(pullRequest: PullRequest): Promise<Contents>;
  /** What changed from one commit to a later one. */
  compare(from: string, to: string): Promise<Comparison>;
  /** A thread that someone resolves after the first read may show as resolved only to a later run. */
  readHistory(): Promise<History>;
  /** What had to be guessed so far, where a report should say so. */
  warnings?(): Warning[];

  /** One batch where the forge has them. After any outcome but `done`, some of the comments may exist. */
  createReview(review: { head: string; body: string; comments: InlineComment[] }): Promise<Write>;
  createComment(body: string): Promise<Write>;
  editComment(id: string, body: string): Promise<Write>;
  deleteComment(id: string): Promise<Write>;
  editThread(thread: Thread, body: string): Promise<Write>;
  deleteThread(thread: Thread): Promise<Write>;
  /** Shows among the thread's `replies` from then on, with this very body. */
  replyInThread(thread: Thread, body: string): Promise<Write>;
  deleteReply(thread: Thread, reply: Comment): Promise<Write>;
  /** Like `unresolveThread`, `forbidden` on Gitea, and on GitHub without the permission to write contents. */
  resolveThread(thread: Thread): Promise<Write>;
  unresolveThread(thread: Thread): Promise<Write>;
  /** Harmless to repeat. */
  react(comment: Pick<Comment, "id" | "inThread">, reaction: "eyes" | "+1" | "confused"): Promise<Write>;
  /** `forbidden` too where a status would do harm, or has no place. */
  setStatus(head: string, status: CommitStatus): Promise<Write>;
}
