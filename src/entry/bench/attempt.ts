import { messageOf, ReticleError, type ErrorCode } from "../../core/error.ts";
import type { Usage } from "../../core/report.ts";
import type { Settings } from "../../settings/settings.ts";
import { NO_USAGE } from "../../core/usage.ts";
import type { PlanJob, ReviewJob } from "../../review/job.ts";
import { planChange } from "../../review/plan/describe.ts";
import { reviewChange } from "../../review/review.ts";
import type { Arm } from "./arms.ts";
import { planBaseline, reviewBaseline } from "./baseline.ts";
import type { Purse } from "./purse.ts";
import { readingOf } from "./outcome.ts";
import { notReviewed, type Attempt, type Expense } from "./results.ts";

export interface Outing {
  arm: Arm;
  attempt: Attempt;
  expense: Expense;
}

const REFUSALS: ErrorCode[] = ["too-large", "over-cap", "price-unknown", "settings"];

/** What the arm would read and cost. Never rejects. */
export async function planArm(arm: Arm, job: Omit<PlanJob, "settings" | "profiles">): Promise<Outing> {
  const planJob = { ...job, settings: withSomeProvider(arm.settings), profiles: arm.profiles };
  const planned: Attempt = { status: "planned", packing: null, findings: [], dropped: [], files: [], warnings: [] };
  try {
    if (arm.approach === "baseline") {
      const { files, usage } = await planBaseline(planJob);
      return unpaid(arm, { ...planned, files }, usage);
    }
    const { packing, files, estimate, warnings } = await planChange(planJob);
    const overCap = warnings.find(({ code }) => code === "over-cap");
    if (overCap) return unpaid(arm, notReviewed("refused", overCap.code, overCap.message));
    const { inputTokens, outputTokens, costUsd } = estimate;
    const usage = { ...NO_USAGE, inputTokens, outputTokens, costUsd };
    return unpaid(arm, { ...planned, packing, files: files.map(readingOf) }, usage);
  } catch (error) {
    return unpaid(arm, attemptEndedBy(error));
  }
}

/** The arm's review. Never rejects: a refusal or an error is a result like any other. */
export async function runArm(arm: Arm, job: Omit<ReviewJob, "settings" | "models">, purse: Purse): Promise<Outing> {
  const { settings, approach } = arm;
  if (job.signal?.aborted || purse.isEmpty()) {
    return unpaid(arm, notReviewed("stopped", "interrupted", "The run ended before this review began."));
  }
  try {
    const { value, expense, cutShort } = await purse.pay(settings, (models) =>
      (approach === "baseline" ? reviewBaseline : review)({ ...job, settings, models }).catch(attemptEndedBy),
    );
    return { arm, attempt: cutShort ? { ...value, status: "stopped" } : value, expense };
  } catch (error) {
    return unpaid(arm, attemptEndedBy(error));
  }
}

async function review(job: ReviewJob): Promise<Attempt> {
  const { status, packing, findings, dropped, files, warnings } = await reviewChange(job);
  return { status, packing, findings, dropped, files: files.map(readingOf), warnings };
}

function attemptEndedBy(error: unknown): Attempt {
  if (!(error instanceof ReticleError)) return notReviewed("failed", "crash", messageOf(error));
  if (error.code === "interrupted") return notReviewed("stopped", error.code, error.message);
  return notReviewed(REFUSALS.includes(error.code) ? "refused" : "failed", error.code, error.message);
}

function unpaid(arm: Arm, attempt: Attempt, usage: Usage = NO_USAGE): Outing {
  return { arm, attempt, expense: { usage, requests: {}, replayed: 0, latencyMs: null } };
}

/** With `provider: none` a plan reads nothing, which would tell nothing about the strategy. */
function withSomeProvider(settings: Settings): Settings {
  return settings.provider === "none" ? { ...settings, provider: "auto" } : settings;
}
