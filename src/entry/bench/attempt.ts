import { messageOf, ReticleError, type ErrorCode } from "../../core/error.ts";
import type { PlannedFile, ReviewedFile, Usage } from "../../core/report.ts";
import { NO_USAGE } from "../../core/usage.ts";
import type { Change } from "../../core/change.ts";
import { EMPTY_MEMORY } from "../../findings/memory.ts";
import type { Models } from "../../ports/model.ts";
import { planReview } from "../../review/plan/describe.ts";
import { review } from "../../review/review.ts";
import { openSession, type SessionOptions } from "../../review/session.ts";
import type { Arm } from "./arms.ts";
import { planBaseline, reviewBaseline } from "./baseline.ts";
import type { BenchBudget } from "./budget.ts";
import { isBaseline } from "./options.ts";
import { emptyReview, type ArmResult, type ArmReview, type FileCoverage } from "./results.ts";

type Job = Omit<SessionOptions, "settings"> & { change: Change };

const REFUSALS: ErrorCode[] = ["too-large", "over-cap", "price-unknown", "settings"];

/** What the arm would read and cost. Never rejects. */
export async function planArm(arm: Arm, job: Omit<Job, "learnings">): Promise<ArmResult> {
  // With `provider: none` a plan reads nothing, which would tell nothing about the strategy.
  const settings = arm.settings.provider === "none" ? { ...arm.settings, provider: "auto" as const } : arm.settings;
  try {
    if (isBaseline(arm.approach)) {
      const { files, usage } = await planBaseline(arm, job);
      return unpaid(arm, { ...emptyReview("planned"), files }, usage);
    }
    const session = await openSession(job.change, { ...job, settings, learnings: [] });
    const { packing, files, estimate, warnings } = await planReview(job.change, EMPTY_MEMORY, session, arm.profiles);
    const overCap = warnings.find(({ code }) => code === "over-cap");
    if (overCap) return unpaid(arm, emptyReview("refused", overCap));
    const { inputTokens, outputTokens, costUsd } = estimate;
    const usage = { ...NO_USAGE, inputTokens, outputTokens, costUsd };
    return unpaid(arm, { ...emptyReview("planned"), packing, files: files.map(coverageOf) }, usage);
  } catch (error) {
    return unpaid(arm, endedBy(error));
  }
}

/** The arm's review. Never rejects: a refusal or an error is a result like any other. */
export async function runArm(arm: Arm, job: Job, budget: BenchBudget): Promise<ArmResult> {
  const { settings, approach } = arm;
  if (job.signal?.aborted || budget.exhausted) {
    return unpaid(arm, endedBy(new ReticleError("interrupted", "The run ended before this review began.")));
  }
  try {
    const { value, expense, cutShort } = await budget.pay(settings, (models) =>
      (isBaseline(approach) ? reviewBaseline(arm, job, models) : reviewWith(arm, job, models)).catch(endedBy),
    );
    return { arm: arm.name, ...value, ...(cutShort && { status: "stopped" }), ...expense };
  } catch (error) {
    return unpaid(arm, endedBy(error));
  }
}

async function reviewWith({ settings }: Arm, job: Job, models: Models | undefined): Promise<ArmReview> {
  // The budget opened them, and closes them.
  const lent = models && { ...models, close: async () => {} };
  const session = await openSession(job.change, { ...job, settings, openModels: async () => lent });
  const { report } = await review(job.change, EMPTY_MEMORY, session).finally(() => session.close());
  const { status, packing, findings, dropped, files, warnings } = report;
  return { status, packing, findings, dropped, files: files.map(coverageOf), warnings };
}

function coverageOf({ path, outcome, reason, unreadRanges, readVia }: ReviewedFile | PlannedFile): FileCoverage {
  return { path, unreadRanges, readVia, unread: reason === null ? undefined : { outcome, reason } };
}

function endedBy(error: unknown): ArmReview {
  if (!(error instanceof ReticleError)) return emptyReview("failed", { code: "crash", message: messageOf(error) });
  const { code, message } = error;
  const status = REFUSALS.includes(code) ? "refused" : "failed";
  return emptyReview(code === "interrupted" ? "stopped" : status, { code, message });
}

function unpaid(arm: Arm, outcome: ArmReview, usage: Usage = NO_USAGE): ArmResult {
  return { arm: arm.name, ...outcome, usage, tasks: {}, requests: {}, replayed: 0, latencyMs: null };
}
