import type { Forge } from "../ports/forge.ts";
import { plural } from "../core/text.ts";
import type { PlannedComment } from "./inline-comment.ts";
import { decodeThreadState } from "./marker.ts";
import { MAX_ATTEMPTS, WriteFailed } from "./write.ts";

/** GitHub takes larger reviews for abuse. */
const MAX_BATCH = 30;

export interface Posting {
  /** By the finding's id. One that is absent is still due. */
  outcomes: Map<string, "posted" | "refused">;
  failure: WriteFailed | undefined;
}

/** One review if all goes well. A comment is sent again only when the forge shows that it is not there. */
export async function postComments(forge: Forge, head: string, planned: PlannedComment[]): Promise<Posting> {
  const outcomes: Posting["outcomes"] = new Map();
  const batches: PlannedComment[][] = [];
  for (let start = 0; start < planned.length; start += MAX_BATCH) batches.push(planned.slice(start, start + MAX_BATCH));

  let unknowns = 0;
  for (let batch = batches.shift(); batch; batch = batches.shift()) {
    const body = `reticle found ${plural(batch.length, "thing")} to look at.`;
    const write = await forge.createReview({ head, body, comments: batch.map(({ comment }) => comment) });
    if (write.outcome === "rejected" && write.reason !== "invalid") {
      return { outcomes, failure: new WriteFailed("The inline comments", write) };
    }

    const missing = write.outcome === "done" ? [] : await notOnTheForge(forge, batch);
    for (const comment of batch) if (!missing.includes(comment)) outcomes.set(comment.id, "posted");
    const [first] = missing;
    if (!first) continue;

    if (write.outcome === "unknown") {
      if (++unknowns === MAX_ATTEMPTS) return { outcomes, failure: new WriteFailed("The inline comments", write) };
      batches.unshift(missing);
    } else if (missing.length === 1) {
      outcomes.set(first.id, "refused");
    } else {
      // One bad anchor fails the whole review, and the error does not say which.
      const half = Math.ceil(missing.length / 2);
      batches.unshift(missing.slice(0, half), missing.slice(half));
    }
  }
  return { outcomes, failure: undefined };
}

async function notOnTheForge(forge: Forge, batch: PlannedComment[]): Promise<PlannedComment[]> {
  const { threads } = await forge.readHistory();
  const ours = threads.filter(({ opening }) => opening.ours);
  const ids = new Set(ours.map(({ opening }) => decodeThreadState(opening.body)?.finding.id));
  return batch.filter(({ id }) => !ids.has(id));
}
