import type { ModelsUsed, Plan } from "../../core/report.ts";
import type { Warning } from "../../core/warning.ts";
import type { Memory, Tracked } from "../../findings/memory.ts";
import type { ModelProfiles } from "../../ports/model.ts";
import { finderRole, type Settings } from "../../settings/settings.ts";
import { factBytes } from "../facts.ts";
import { awaitsVerdict, recall } from "../recall.ts";
import type { Scope } from "../scope.ts";
import type { ChangeUnderReview, Session } from "../session.ts";
import { NO_MODEL_TO_PLAN_FOR, skippedWarnings } from "../warnings.ts";
import { refusalUnderCap, roundUp, unpricedModels } from "./cost-cap.ts";
import { asPlanned, describeFiles } from "./coverage.ts";
import { diffsIn, leaveOut, summarisePass } from "./pass.ts";
import { makePlan, type PlanInput, type ReviewPlan } from "./review-plan.ts";

/** What `review` would read, leave out and cost. It calls no model and parses no syntax. */
export async function planReview(
  change: ChangeUnderReview,
  memory: Memory,
  session: Session,
  profiles: ModelProfiles | undefined,
): Promise<Plan> {
  const input = { ...planInputOf({ change, ...(await recall(change, memory, session)) }, session), profiles };
  const plan = await makePlan(input);
  return describePlan(session.settings.provider === "none" ? withNothingRead(plan) : plan, input);
}

export interface Recalled {
  change: ChangeUnderReview;
  scope: Scope;
  tracked: Tracked[];
}

export function planInputOf({ change, scope, tracked }: Recalled, session: Session): Omit<PlanInput, "profiles"> {
  const { source, settings, verify } = session;
  const paths = new Set(scope.files.map(({ path }) => path));
  return {
    change: { ...change, files: scope.files, since: scope.since },
    unread: new Map([...session.unread].filter(([path]) => paths.has(path))),
    source,
    settings,
    verify,
    factBytes: factBytes(session.learnings),
    reproduce: session.openSandbox !== undefined,
    rechecks: tracked.filter((each) => awaitsVerdict(each, session)).length,
  };
}

export function describePlan(plan: ReviewPlan, input: PlanInput): Plan {
  const { packing, estimate } = plan;
  const { change, profiles, settings } = input;
  const read = diffsIn(packing.passes.flatMap((pass) => pass.pieces));
  const leftOut = [...plan.leftOut, ...packing.leftOut];
  const files = describeFiles(change.files, { read, leftOut, readVia: packing.readVia }).map(asPlanned);
  return {
    version: 1,
    change: { base: change.base, head: change.head, since: change.since, label: change.label },
    files,
    passes: packing.passes.map(summarisePass),
    packing: packing.strategy,
    packingReason: packing.reason,
    blindSpot: packing.blindSpot,
    models: profiles ? modelsUsed(profiles, settings) : null,
    estimate: { ...estimate, smallestCapUsd: estimate.smallestCapUsd && roundUp(estimate.smallestCapUsd) },
    warnings: [
      ...costWarnings(plan, input),
      ...change.warnings,
      ...plan.warnings,
      ...skippedWarnings(files, settings),
      ...(packing.planWarning ? [packing.planWarning] : []),
    ],
  };
}

export function modelsUsed(profiles: ModelProfiles, settings: Settings): ModelsUsed {
  return { provider: profiles.provider, review: profiles[finderRole(settings)].id, verify: profiles.verify.id };
}

function withNothingRead(plan: ReviewPlan): ReviewPlan {
  const { packing, forecast } = plan;
  const pieces = packing.passes.flatMap((pass) => pass.pieces);
  const leftOut = [...leaveOut(pieces, { outcome: "skipped", reason: "no-model" }), ...packing.leftOut];
  const nothing = { ...packing, passes: [], preparation: [], leftOut };
  return { ...plan, packing: nothing, estimate: forecast.estimate(nothing) };
}

function costWarnings(plan: ReviewPlan, input: PlanInput): Warning[] {
  if (!input.profiles) return [NO_MODEL_TO_PLAN_FOR];
  const refusal = refusalUnderCap(plan, input);
  if (refusal) return [{ code: refusal.code, message: refusal.message }];
  const unpriced = unpricedModels(plan, input, input.profiles).join(" and ");
  return unpriced === ""
    ? []
    : [{ code: "price-unknown", message: `No price is known for ${unpriced}; modelPrices can give one.` }];
}
