import { ReticleError, type ErrorCode } from "../../../core/error.ts";
import { notReviewed, type Reviewed } from "../../../core/outcome.ts";
import type { Review, ReviewStatus } from "../../../core/report.ts";
import { wasAnswered } from "../../../adapters/forge/failure.ts";
import { openForge } from "../../../adapters/forge/open.ts";
import { triggerOfComment, type Trigger } from "../../../pull-request/trigger.ts";
import { reviewTarget, type TargetOptions } from "../../run/review-target.ts";
import { TRIGGER, type QueuedTrigger } from "../job.ts";
import { versionOf } from "./catch-up.ts";

/** A run for any of these also does the work of those after it. */
const BY_REACH: Trigger["kind"][] = ["request", "resume", "push", "comment", "dismissal", "merged"];

const PASSING_FAULTS = new Set<ErrorCode>(["forge", "git", "model-unavailable"]);
const FINAL_STATUSES = [400, 401, 403, 404, 410, 422];

type Run = Omit<TargetOptions, "trigger" | "post" | "screen">;

/** What came of one try. */
export interface Attempt {
  outcome: ReviewStatus | "not-reviewed" | "superseded" | "failed";
  /** Whether another try may do better. */
  worthRetrying: boolean;
  review?: Review;
  /** What it took from the review's cap, if there is one. */
  costUsd?: number;
  /** To be shown on the pull request, unless there is another try. */
  error?: unknown;
  /** The one that was answered. */
  trigger?: QueuedTrigger;
  /** That of the pull request, if it got as far as a review. */
  version?: string;
  /** Whether a gate is set, if the settings could be read. */
  gated?: boolean;
  /** The day's budget left part of it undone. */
  isPostponed?: boolean;
}

const NOT_REVIEWED: Attempt = { outcome: "not-reviewed", worthRetrying: false };

/** Answers all the waiting triggers with one review: that of the widest one that is not passed over. */
export async function attemptReview(triggers: QueuedTrigger[], options: Run): Promise<Attempt> {
  let version: string | undefined;
  const screen: TargetOptions["screen"] = ({ pullRequest }) => {
    version = versionOf(pullRequest);
    // It may have been closed while it waited.
    return pullRequest.state === "open" ? undefined : notReviewed("It is closed.");
  };
  try {
    const known = await Promise.all(
      triggers.map(async (each) => (each.kind === "line-comments" ? readCommand(each.by, options) : [each])),
    );
    for (const trigger of known.flat().sort((a, b) => BY_REACH.indexOf(a.kind) - BY_REACH.indexOf(b.kind))) {
      const result = await reviewTarget({ ...options, trigger, post: true, screen });
      if (result.kind !== "reviewed" && !result.unanswered) continue;
      const attempt = result.kind === "reviewed" ? judge(result) : NOT_REVIEWED;
      const worthRetrying = attempt.worthRetrying || result.unanswered !== undefined;
      return { ...attempt, worthRetrying, trigger: TRIGGER.parse(trigger), version };
    }
    return NOT_REVIEWED;
  } catch (error) {
    return { ...failedAttempt(error), version };
  }
}

/** The newest that this person gave on a line, if any. */
async function readCommand(author: string, options: Run): Promise<Trigger[]> {
  const { threads } = await (await openForge(options.target, options)).readHistory();
  return threads
    .flatMap(({ opening, replies }) => [opening, ...replies])
    .filter((comment) => comment.author === author)
    .sort((a, b) => Number(a.id) - Number(b.id))
    .flatMap((comment) => triggerOfComment(comment) ?? [])
    .slice(-1);
}

export function failedAttempt(error: unknown): Attempt {
  const isFinal =
    error instanceof ReticleError && (!PASSING_FAULTS.has(error.code) || wasAnswered(error, FINAL_STATUSES));
  return { outcome: "failed", worthRetrying: !isFinal, error };
}

function judge({ review, delivery }: Reviewed): Attempt {
  if (!("message" in delivery)) {
    const modelFailed =
      review.files.some(({ reason }) => reason === "model-error") ||
      review.dropped.some(({ reason }) => reason === "unverified");
    return { outcome: review.status, worthRetrying: modelFailed, review };
  }
  if (delivery.kind === "superseded") return { outcome: "superseded", worthRetrying: false, review };
  const error = new ReticleError("forge", delivery.message);
  return { outcome: "failed", worthRetrying: delivery.kind !== "read-only", review, error };
}
