import { messageOf, ReticleError } from "../core/error.ts";
import type { ReviewedPullRequest } from "../core/outcome.ts";
import type { Review } from "../core/report.ts";
import type { Warning } from "../core/warning.ts";
import { admit } from "./admit.ts";
import type { Assessment } from "./assessment.ts";
import { showFailure } from "./failure.ts";
import type { PullRequestJob } from "./job.ts";
import { overviewOf } from "./overview.ts";
import { reconcile } from "./reconcile.ts";
import { asksForReview } from "./trigger.ts";
import { WriteFailed } from "./write.ts";

/** The codes of the warnings that say why a review was not published. */
export const UNPUBLISHED = { superseded: "superseded", readOnly: "read-only", failed: "not-published" } as const;

const SUPERSEDED: Warning = {
  code: UNPUBLISHED.superseded,
  message: "The pull request changed during the review, so nothing was published. The newer commit needs its own run.",
};

const OUTRUN: Warning = {
  code: UNPUBLISHED.superseded,
  message: "A newer commit came first, so nothing was published. Its review applies the dismissals.",
};

/** A review that was paid for is returned even when the forge will not take it. */
export async function publish(job: PullRequestJob, assessment: Assessment): Promise<ReviewedPullRequest> {
  const unpublished = (...warnings: Warning[]): ReviewedPullRequest => {
    const review = overviewOf(job, assessment, admit(assessment.entries, job.pullRequest.head, job).entries);
    return resultOf({ ...review, warnings: [...warnings, ...review.warnings] }, false);
  };
  if (!job.post) return unpublished();

  try {
    const review = await reconcile(job, assessment);
    if (review === "superseded") return unpublished(asksForReview(job.trigger) ? SUPERSEDED : OUTRUN);
    return resultOf(review, true);
  } catch (error) {
    if (!(error instanceof ReticleError) && !job.signal?.aborted) throw error;
    const message = messageOf(error);
    await showFailure(job.forge, job.pullRequest, message);
    const forbidden = error instanceof WriteFailed && error.forbidden;
    const result = unpublished({ code: forbidden ? UNPUBLISHED.readOnly : UNPUBLISHED.failed, message });
    return { ...result, exitCode: result.exitCode === 1 ? 1 : 3 };
  }
}

function resultOf(review: Review, published: boolean): ReviewedPullRequest {
  return { status: review.status, review, published, exitCode: review.gate.exitCode };
}
