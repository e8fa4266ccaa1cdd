import * as z from "zod";
import { messageOf } from "../../../core/error.ts";
import type { Forge, InlineComment, Thread, Write } from "../../../ports/forge.ts";
import type { Api } from "../api.ts";
import { Account } from "./replies.ts";

const ReviewReply = z.object({ id: z.number(), state: z.string(), user: Account });

interface Pull {
  api: Api;
  number: number;
}

export function createReview(
  pull: Pull,
  { head, body, comments }: Parameters<Forge["createReview"]>[0],
): Promise<Write> {
  return submit(pull, "reviews", {
    commit_id: head,
    event: "COMMENT",
    body,
    comments: comments.map(toAnchoredComment),
  });
}

export function replyInThread(pull: Pull, { opening }: Thread, body: string): Promise<Write> {
  return submit(pull, `comments/${opening.id}/replies`, { body });
}

/** A pending review blocks new reviews and replies alike. */
async function submit({ api, number }: Pull, path: string, data: object): Promise<Write> {
  const post = (): Promise<Write> => api.write(`POST /pulls/${number}/${path}`, data);
  const write = await post();
  if (write.outcome !== "rejected" || !/one pending review/i.test(write.message)) return write;

  const removal = await discardPending(api, number);
  return removal.outcome === "done" ? post() : removal;
}

/** An App's pending review is left over from a failure. A person's is their draft, and not ours to delete. */
async function discardPending(api: Api, number: number): Promise<Write> {
  try {
    const reviews = await api.list(`/pulls/${number}/reviews`, ReviewReply);
    const leftover = reviews.find(({ state, user }) => state === "PENDING" && user?.login.endsWith("[bot]"));
    if (leftover) return await api.write(`DELETE /pulls/${number}/reviews/${leftover.id}`);
  } catch (error) {
    return { outcome: "unknown", message: messageOf(error) };
  }
  const message =
    "The token's account has a pending review on this pull request. Submit or discard it, then run again.";
  return { outcome: "rejected", reason: "forbidden", message };
}

function toAnchoredComment({ path, body, side, startLine, endLine }: InlineComment): object {
  return { path, body, side, line: endLine, ...(startLine < endLine && { start_line: startLine, start_side: side }) };
}
