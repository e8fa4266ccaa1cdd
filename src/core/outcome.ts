import { ReticleError } from "./error.ts";
import type { AgentTask, Gate, Review, ReviewStatus } from "./report.ts";

/** How a run ended. Every entry point's exit code follows from it. */
export type Outcome = (Reviewed | NotReviewed) & {
  /** Why the comment that started the run has no answer yet. */
  unanswered?: string;
};

export interface Reviewed {
  kind: "reviewed";
  review: Review;
  delivery: Delivery;
  /** The review is of an older commit than the pull request's newest. */
  isBehind?: boolean;
  /** The run of that newer commit has the say, so this one passes. */
  leftToNewerRun?: true;
}

/** Whether the review reached its pull request. */
export type Delivery =
  { kind: "published" | "not-asked" } | { kind: "superseded" | "read-only" | "not-published"; message: string };

/** A draft, a `skip` match, a fork without a key: passed over on purpose, and said so. */
export interface NotReviewed {
  kind: "not-reviewed";
  reason: string;
  failsGate: boolean;
}

export function notReviewed(reason: string, failsGate = false): NotReviewed {
  return { kind: "not-reviewed", reason, failsGate };
}

export const EXIT = { passed: 0, gateFailed: 1, refused: 2, incomplete: 3, tasksWaiting: 4 } as const;

/** Ends a run whose model is its caller, before anything is stored or posted. The same run goes on once they are answered. */
export class TasksWaiting extends Error {
  override readonly name = "TasksWaiting";
  readonly review: Review & { tasks: AgentTask[] };

  constructor(review: TasksWaiting["review"]) {
    super("Tasks wait for the calling agent.");
    this.review = review;
  }
}

/** For `catch`, where a report is the result. */
export function asWaiting(error: unknown): Reviewed {
  if (error instanceof TasksWaiting) return { kind: "reviewed", review: error.review, delivery: { kind: "not-asked" } };
  throw error;
}

export function exitCodeOf(outcome: Outcome): Gate["exitCode"] {
  const otherwise = outcome.unanswered === undefined ? EXIT.passed : EXIT.incomplete;
  if (outcome.kind === "not-reviewed") return outcome.failsGate ? EXIT.gateFailed : otherwise;
  if (outcome.leftToNewerRun) return otherwise;
  const isLost = outcome.delivery.kind === "read-only" || outcome.delivery.kind === "not-published";
  return outcome.review.gate.exitCode || (isLost ? EXIT.incomplete : otherwise);
}

/** For a run that ended with no outcome. */
export function exitCodeOfError(error: unknown): 2 | 3 {
  return error instanceof ReticleError && error.code !== "interrupted" ? EXIT.refused : EXIT.incomplete;
}

/** An outcome as the library gives it. */
export type PullRequestResult =
  | { status: "not-reviewed"; reason: string; exitCode: 0 | 1 }
  | {
      status: ReviewStatus;
      /** The findings and files of the whole pull request; `passes` and `usage` are this run's. */
      review: Review;
      /** Whether the forge now shows this review. If it should and does not, a warning says why. */
      published: boolean;
      /** The gate's, or 3 when the gate passed but publishing failed. */
      exitCode: Gate["exitCode"];
    };

export function asResult(outcome: Outcome): PullRequestResult {
  if (outcome.kind === "not-reviewed") {
    return { status: "not-reviewed", reason: outcome.reason, exitCode: outcome.failsGate ? 1 : 0 };
  }
  const { review, delivery } = outcome;
  return { status: review.status, review, published: delivery.kind === "published", exitCode: exitCodeOf(outcome) };
}
