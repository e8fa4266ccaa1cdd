import * as z from "zod";
import type { Comment, PullRequest } from "../../../ports/forge.ts";
import { isBot, type IsOurs } from "../accounts.ts";
import { inUtc } from "../conventions.ts";
import { CommitId } from "../remote.ts";

// Only the fields that we use. Gitea copies these shapes, so its adapter shares them.

/** Null once an account is deleted. */
export const Account = z.object({ login: z.string(), id: z.number().nullish() }).nullish();

export const RepositoryReply = z.object({ full_name: z.string().nullish(), default_branch: z.string().nullish() });
const Branch = z.object({ ref: z.string(), sha: CommitId, repo: RepositoryReply.nullish() });

export const PullReply = z.object({
  html_url: z.string().nullish(),
  title: z.string().nullish(),
  body: z.string().nullish(),
  user: Account,
  labels: z.array(z.object({ name: z.string() })).nullish(),
  state: z.string().default("open"),
  draft: z.boolean().nullish(),
  merged: z.boolean().nullish(),
  merged_at: z.string().nullish(),
  merge_commit_sha: CommitId.nullish().catch(null),
  changed_files: z.number().nullish(),
  /** Gitea only. */
  merge_base: CommitId.nullish().catch(null),
  head: Branch,
  base: Branch,
});
export type PullReply = z.infer<typeof PullReply>;

export const CommentReply = z.object({
  id: z.number(),
  html_url: z.string().nullish(),
  user: Account,
  body: z.string().nullish(),
  created_at: z.string().nullish(),
  /** Of a comment on a line. */
  path: z.string().nullish(),
});
export type CommentReply = z.infer<typeof CommentReply>;

export const CommitReply = z
  .object({ sha: z.string().nullish(), commit: z.object({ message: z.string() }).nullish() })
  .transform(({ sha, commit }) => ({ id: sha ?? "", message: commit?.message ?? "" }));

export const ReactionReply = z.object({ content: z.string(), user: Account });

export const FileContentReply = z.object({
  type: z.string().nullish(),
  path: z.string().nullish(),
  size: z.number().nullish(),
  content: z.string().nullish(),
  target: z.string().nullish(),
});

export const TreeEntry = z.object({
  path: z.string(),
  type: z.string(),
  mode: z.string().nullish(),
  sha: z.string().nullish(),
  /** GitLab's name for `sha`. */
  id: z.string().nullish(),
});

export const TreeReply = z.object({
  tree: z.array(TreeEntry).nullish(),
  truncated: z.boolean().nullish(),
});

export function regularFilesIn(entries: z.infer<typeof TreeReply>["tree"]): string[] {
  return (entries ?? []).filter(({ type, mode }) => type === "blob" && mode !== "120000").map(({ path }) => path);
}

export function linksIn(entries: z.infer<typeof TreeReply>["tree"]): string[] {
  return (entries ?? []).filter(({ mode }) => mode === "120000").map(({ path }) => path);
}

export function objectIdsIn(entries: z.infer<typeof TreeReply>["tree"]): Map<string, string> {
  return new Map(entries?.map(({ path, sha, id }) => [path, sha ?? id ?? ""]));
}

export function toPullRequest(
  reply: PullReply,
  repository: string,
  known: Pick<PullRequest, "number" | "url">,
): Omit<PullRequest, "defaultBranch"> {
  const { head, base } = reply;
  const baseName = base.repo?.full_name ?? repository;
  return {
    ...known,
    url: reply.html_url ?? known.url,
    title: reply.title ?? "",
    description: reply.body ?? "",
    author: reply.user?.login ?? "",
    labels: reply.labels?.map((label) => label.name) ?? [],
    state: reply.merged || reply.merged_at ? "merged" : reply.state === "open" ? "open" : "closed",
    draft: reply.draft ?? false,
    // Null is a fork that has been deleted.
    fromFork: head.repo === null || (head.repo?.full_name ?? baseName).toLowerCase() !== baseName.toLowerCase(),
    baseBranch: base.ref,
    headBranch: head.ref,
    head: head.sha,
  };
}

/** REST does not say who edited a comment. */
export function toComment({ id, html_url, user, body, created_at, path }: CommentReply, isOurs: IsOurs): Comment {
  const author = user?.login ?? "";
  return {
    id: String(id),
    url: html_url ?? "",
    author,
    body: body ?? "",
    createdAt: inUtc(created_at),
    byBot: isBot(author),
    inThread: Boolean(path),
    ours: isOurs(user),
    tampered: false,
  };
}
