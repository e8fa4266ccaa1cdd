import { messageOf } from "../../../core/error.ts";
import type { Forge, Write } from "../../../ports/forge.ts";
import { isOurWriting, listReviewComments, listReviews, type HistorySource } from "./history.ts";

/** Gitea gathers the comments in a pending review, then submits all that it holds: a failure's leftovers too. */
export async function createReview(
  source: HistorySource,
  { head, body, comments }: Parameters<Forge["createReview"]>[0],
): Promise<Write> {
  const cleared = await discardPending(source);
  if (cleared.outcome !== "done") return cleared;

  const write = await source.api.write(`POST /pulls/${source.number}/reviews`, {
    commit_id: head,
    event: "COMMENT",
    body,
    comments: comments.map(({ path, side, endLine, body: text }) => ({
      path,
      body: text,
      [side === "LEFT" ? "old_position" : "new_position"]: endLine,
    })),
  });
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
