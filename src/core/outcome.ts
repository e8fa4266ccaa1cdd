import type { Review, ReviewStatus } from "./report.ts";

/** A draft, a `skip` match, a fork without a key: passed over on purpose, and said so. */
export interface NotReviewed {
  status: "not-reviewed";
  reason: string;
  exitCode: 0 | 1;
}

export interface ReviewedPullRequest {
  status: ReviewStatus;
  /** The findings and files of the whole pull request; `passes` and `usage` are this run's. */
  review: Review;
  /** Whether the forge now shows this review. If it should and does not, a warning says why. */
  published: boolean;
  /** The gate's, or 3 when the gate passed but publishing failed. */
  exitCode: 0 | 1 | 3;
}

export type PullRequestResult = NotReviewed | ReviewedPullRequest;
