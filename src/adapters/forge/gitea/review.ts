import { messageOf } from "../../../core/error.ts";
import type { Forge, Thread, Write } from "../../../ports/forge.ts";
import {
  asReplyTo,
  isOurWriting,
  listCodeComments,
  listReviewComments,
  listReviews,
  type HistorySource,
} from "./history.ts";

export function createReview(
  source: HistorySource,
  { head, body, comments }: Parameters<Forge["createReview"]>[0],
): Promise<Write> {
  return submit(source, {
    commit_id: head,
    body,
    comments: comments.map(({ path, side, endLine, body: text }) => ({
      path,
      body: text,
      [side === "LEFT" ? "old_position" : "new_position"]: endLine,
    })),
  });
}

/** A comment on the same line joins the conversation. */
export async function replyInThread(source: HistorySource, thread: Thread, body: string): Promise<Write> {
  try {
    const opening = (await listCodeComments(source.api, source.number)).find(({ id }) => String(id) === thread.id);
    if (!opening) return { outcome: "rejected", reason: "gone", message: "The conversation has been deleted." };
    const line = { path: opening.path, new_position: opening.position, old_position: opening.original_position };
    // The page shows the review's own text too, apart from the conversation.
    const pointer = `In reply to [this conversation](${thread.opening.url}).`;
    return await submit(source, { body: pointer, comments: [{ ...line, body: asReplyTo(thread, body) }] });
  } catch (error) {
    return { outcome: "unknown", message: messageOf(error) };
  }
}

/** Gitea gathers the comments in a pending review, then submits all that it holds: a failure's leftovers too. */
async function submit(
  source: HistorySource,
  { body = "", ...review }: { body?: string; commit_id?: string; comments: object[] },
): Promise<Write> {
  const cleared = await discardPending(source);
  if (cleared.outcome !== "done") return cleared;
  // The review's webhook holds this body and none of the comments, so this is what shows it to be ours.
  const marked = { ...review, event: "COMMENT", body: `<!-- reticle:review -->\n${body}` };
  const write = await source.api.write(`POST /pulls/${source.number}/reviews`, marked);
  if (write.outcome !== "done") await discardPending(source);
  return write;
}

async function discardPending({ api, number, ownLogin }: HistorySource): Promise<Write> {
  try {
    const own = await ownLogin();
    for (const { id, state, user } of await listReviews(api, number)) {
      if (state !== "PENDING" || user?.login !== own) continue;
      if (!(await listReviewComments(api, number, id)).every(({ body }) => isOurWriting(body ?? ""))) {
        const message = "The token's account has a pending review of its own. Submit or discard it, then run again.";
        return { outcome: "rejected", reason: "forbidden", message };
      }
      const removal = await api.write(`DELETE /pulls/${number}/reviews/${id}`);
      if (removal.outcome !== "done") return removal;
    }
    return { outcome: "done" };
  } catch (error) {
    return { outcome: "unknown", message: messageOf(error) };
  }
}
