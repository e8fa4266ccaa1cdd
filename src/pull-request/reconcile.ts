import type { Review } from "../core/report.ts";
import { admit } from "./admit.ts";
import type { Assessment } from "./assessment.ts";
import { planComments } from "./inline-comment.ts";
import type { PullRequestContext } from "./job.ts";
import type { Entry } from "./state.ts";
import { hasMovedOn, look } from "./look.ts";
import { mergeEntries } from "./merge.ts";
import { isBehind } from "./overview.ts";
import { postComments } from "./post-comments.ts";
import { asksForReview } from "./trigger.ts";
import { writeSummary } from "./write-summary.ts";
import { setStatus } from "./write.ts";

/**
 * Makes the forge show an assessment; "superseded" if the pull request has moved on. Forges have no compare-and-swap,
 * so each step starts from a fresh reading. Comments go first and state last: a run that dies is simply done again.
 */
export async function reconcile(subject: PullRequestContext, assessment: Assessment): Promise<Review | "superseded"> {
  const { forge, pullRequest, trigger } = subject;
  const before = await look(subject);
  // A run that reads nothing would put its older checkpoint over that of a review which has ended since it began.
  const isOutrun = !asksForReview(trigger) && before.checkpoint && before.checkpoint.head !== assessment.position.head;
  if (isOutrun || (await hasMovedOn(subject))) return "superseded";

  const admission = admit(mergeEntries(assessment.entries, before), pullRequest.head, subject);
  const mayComment = asksForReview(trigger) || (pullRequest.state === "open" && !isBehind(subject, assessment));
  const planned = mayComment ? planComments(subject, admission.admitted, before) : [];
  const { outcomes, failure } = await postComments(forge, pullRequest.head, planned);
  if (failure?.forbidden) throw failure;

  const entries = admission.entries.map((entry): Entry => ({
    ...entry,
    comment: outcomes.get(entry.finding.id) ?? entry.comment,
  }));
  // A first summary is read back anyway, and that one reading then serves the comments too.
  const ledger = planned.length > 0 && before.summaries.length > 0 ? await look(subject) : before;
  const publication = await writeSummary(subject, { assessment, entries, seenHead: before.checkpoint?.head }, ledger);
  if (publication === "superseded") return publication;
  if (failure) throw failure;

  if (publication.status) await setStatus(forge, pullRequest.head, publication.status);
  return publication.review;
}
