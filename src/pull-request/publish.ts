import { messageOf, ReticleError } from "../core/error.ts";
import { isAtLeast } from "../core/finding.ts";
import type { Delivery, Reviewed } from "../core/outcome.ts";
import type { Review } from "../core/report.ts";
import type { Tracked } from "../findings/memory.ts";
import { isBehind, reportOf, type Draft } from "./draft.ts";
import { planComments } from "./inline-comment.ts";
import type { PullRequestContext, PullRequestJob } from "./job.ts";
import { joinMemory } from "../findings/join.ts";
import { decodeSummary } from "./marker.ts";
import { postComments } from "./post-comments.ts";
import { hasMovedOn, readState } from "./state.ts";
import { writeSummary } from "./write-summary.ts";
import { setStatus, WriteFailed } from "./write.ts";

const SUPERSEDED =
  "The pull request changed during the review, so nothing was published. The newer commit needs its own run.";
const OUTRUN = "A newer commit came first, so nothing was published. Its review applies the dismissals.";

/** A review that was paid for is returned even when the forge will not take it. */
export async function publish(job: PullRequestJob, draft: Draft): Promise<Reviewed> {
  const outcome = (review: Review, delivery: Delivery): Reviewed => {
    return { kind: "reviewed", review, delivery, isBehind: isBehind(job, draft) };
  };
  const undelivered = (kind: "superseded" | "read-only" | "not-published", message: string): Reviewed => {
    const review = reportOf(job, draft);
    return outcome({ ...review, warnings: [{ code: kind, message }, ...review.warnings] }, { kind, message });
  };
  if (!job.post) return outcome(reportOf(job, draft), { kind: "not-asked" });

  try {
    const review = await reconcile(job, draft);
    if (review === "superseded") return undelivered(review, draft.hasReviewed ? SUPERSEDED : OUTRUN);
    return outcome(review, { kind: "published" });
  } catch (error) {
    if (!(error instanceof ReticleError) && !job.signal?.aborted) throw error;
    return undelivered(
      error instanceof WriteFailed && error.forbidden ? "read-only" : "not-published",
      messageOf(error),
    );
  }
}

/**
 * Makes the forge show a draft; "superseded" if the pull request has moved on. Forges have no compare-and-swap,
 * so each step starts from a fresh reading. Comments go first and state last: a run that dies is simply done again.
 */
async function reconcile(context: PullRequestContext, first: Draft): Promise<Review | "superseded"> {
  const { forge, pullRequest } = context;
  const state = await readState(context);
  const { checkpoint } = state;
  // A run that reads nothing would put its older checkpoint over that of a review which has ended since it began.
  const isOutrun = !first.hasReviewed && checkpoint && checkpoint.head !== first.of.head;
  if (isOutrun || (await hasMovedOn(context))) return "superseded";

  const draft = { ...first, state, memory: joinMemory(first.memory, state.memory) };
  const report = reportOf(context, draft);
  const refused = new Set(
    checkpoint?.findings.flatMap(({ finding, head, comment }) =>
      comment === "refused" && head === draft.of.head ? finding.id : [],
    ),
  );
  const mayComment = draft.hasReviewed || (pullRequest.state === "open" && !isBehind(context, draft));
  const due = mayComment
    ? chooseComments(context, draft, report).filter(({ finding }) => !refused.has(finding.id))
    : [];
  const planned = planComments(context, due, state);
  const { outcomes, failure } = await postComments(forge, pullRequest.head, planned);
  if (failure?.forbidden) throw failure;

  const held = new Set(report.dropped.flatMap(({ id, reason }) => (reason === "over-cap" ? id : [])));
  const findings = draft.memory.findings.map((tracked): Tracked => {
    const { id } = tracked.finding;
    if (outcomes.get(id) === "refused") refused.add(id);
    if (outcomes.get(id) === "posted") return { ...tracked, placement: "posted" };
    return held.has(id) ? { ...tracked, placement: "held" } : tracked;
  });
  // The summary links to the new comments.
  const latest = planned.length > 0 ? await readState(context) : state;
  const publication = await writeSummary(context, { ...draft, memory: { ...draft.memory, findings } }, refused, latest);
  if (publication === "superseded") return publication;
  const isMerge = context.trigger.kind === "merged" && pullRequest.state === "merged";
  context.onRecorded?.({ before: checkpoint, after: decodeSummary(publication.summary).checkpoint, isMerge });
  if (failure) throw failure;

  if (publication.status) await setStatus(forge, pullRequest.head, publication.status);
  return publication.review;
}

/** Of the findings that the report shows, those that can have an inline comment and have none yet. */
function chooseComments({ pullRequest, settings }: PullRequestContext, { memory }: Draft, report: Review): Tracked[] {
  return report.findings
    .flatMap(({ id }) => memory.findings.find(({ finding }) => finding.id === id) ?? [])
    .filter(({ placement, needsRecheck, head }) => placement !== "posted" && !needsRecheck && head === pullRequest.head)
    .filter(({ finding }) => finding.inDiff && isAtLeast(finding.severity, settings.minSeverityToComment));
}
