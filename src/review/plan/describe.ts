import type { Change } from "../../core/change.ts";
import type { ModelProfiles } from "../../ports/model.ts";
import type { ChangeSummary, ModelsUsed, Plan } from "../../core/report.ts";
import type { Settings } from "../../settings/settings.ts";
import type { Warning } from "../../core/warning.ts";
import { diffsIn, leaveOut, summarisePass } from "./pass.ts";
import { triage } from "../triage/triage.ts";
import { makePlan, type ReviewPlan } from "./review-plan.ts";
import { refusalUnderCap, roundUp, unpricedModels } from "./cost-cap.ts";
import type { PlanJob } from "../job.ts";
import { asPlanned, describeFiles } from "./coverage.ts";
import { NO_MODEL_TO_PLAN_FOR, skippedWarnings } from "../warnings.ts";

/** What a review would read, leave out and cost. It calls no model, parses no syntax and scans for no secrets. */
export async function planChange(job: PlanJob): Promise<Plan> {
  const plan = await makePlan(job, await triage(job.change.files, job.settings, job.source));
  return describePlan(job.settings.provider === "none" ? withNothingRead(plan) : plan, job);
}

export function describePlan(plan: ReviewPlan, job: PlanJob): Plan {
  const { packing, leftOut, estimate } = plan;
  const read = diffsIn(packing.passes.flatMap((pass) => pass.pieces));
  const viaSummary = packing.toSummarise !== undefined;
  const files = describeFiles(job.change.files, { read, leftOut, viaSummary }).map(asPlanned);
  return {
    version: 1,
    change: summariseChange(job.change),
    files,
    passes: packing.passes.map(summarisePass),
    packing: packing.strategy,
    packingReason: packing.reason,
    blindSpot: packing.blindSpot,
    models: job.profiles ? modelsUsed(job.profiles, job.settings) : null,
    estimate: { ...estimate, smallestCapUsd: estimate.smallestCapUsd && roundUp(estimate.smallestCapUsd) },
    warnings: [
      ...costWarnings(plan, job),
      ...plan.warnings,
      ...skippedWarnings(files, job.settings),
      ...retrievalWarnings(plan),
    ],
  };
}

export function summariseChange({ base, head, since, label }: Change): ChangeSummary {
  return { base, head, since, label };
}

export function modelsUsed({ provider, review, deep, verify }: ModelProfiles, { thorough }: Settings): ModelsUsed {
  return { provider, review: (thorough ? deep : review).id, verify: verify.id };
}

function withNothingRead(plan: ReviewPlan): ReviewPlan {
  const { packing, forecast } = plan;
  const pieces = packing.passes.flatMap((pass) => pass.pieces);
  const nothing = { ...packing, passes: [], toSummarise: undefined };
  const leftOut = [...leaveOut(pieces, { outcome: "skipped", reason: "no-model" }), ...plan.leftOut];
  return { ...plan, packing: nothing, leftOut, estimate: forecast.estimate(nothing) };
}

function costWarnings(plan: ReviewPlan, job: PlanJob): Warning[] {
  if (!job.profiles) return [NO_MODEL_TO_PLAN_FOR];
  const refusal = refusalUnderCap(plan, job);
  if (refusal) return [{ code: refusal.code, message: refusal.message }];
  const unpriced = unpricedModels(plan, job, job.profiles).join(" and ");
  return unpriced === ""
    ? []
    : [{ code: "price-unknown", message: `No price is known for ${unpriced}; modelPrices can give one.` }];
}

function retrievalWarnings({ packing }: ReviewPlan): Warning[] {
  if (packing.strategy !== "retrieval") return [];
  return [
    {
      code: "retrieval",
      message: "A plan ranks files by keywords (BM25). With models.embed, the review may choose others.",
    },
  ];
}
