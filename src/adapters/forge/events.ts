import * as z from "zod";
import type { NewComment } from "../../ports/forge.ts";

/** What GitHub's and Gitea's events share, as webhooks and in workflows. */
export const PullEvent = z.object({
  action: z.string().optional(),
  pull_request: z.object({ number: z.number(), merged: z.boolean().nullish() }).nullish(),
  issue: z.object({ number: z.number(), pull_request: z.unknown().optional() }).nullish(),
  comment: z
    .object({
      id: z.number().nullish(),
      body: z.string().nullish(),
      user: z.object({ login: z.string() }).nullish(),
      path: z.string().nullish(),
      html_url: z.string().nullish(),
    })
    .nullish(),
});
export type PullEvent = z.infer<typeof PullEvent>;

export const COMMENT_EVENTS = ["issue_comment", "pull_request_review_comment"];

/** Undefined for an event of an issue. */
export function pullRequestNumberIn({ pull_request, issue }: PullEvent): number | undefined {
  return pull_request?.number ?? (issue?.pull_request ? issue.number : undefined);
}

/** An edit does not count: it may be someone else's, while the comment keeps its author's name. */
export function newCommentIn({ action = "created", comment }: PullEvent): NewComment | undefined {
  if (action !== "created" || !comment?.user) return undefined;
  // Gitea sends a reply on a line as it does any comment, and only its address differs.
  const inThread = Boolean(comment.path) || /\/files#/.test(comment.html_url ?? "");
  return { id: comment.id?.toString(), author: comment.user.login, body: comment.body ?? "", inThread };
}
