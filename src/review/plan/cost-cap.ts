import { ReticleError } from "../../core/error.ts";
import type { ModelProfiles } from "../../ports/model.ts";
import { formatUsd } from "../../core/text.ts";
import { priceRefusal, unpricedIn } from "../../settings/unpriced.ts";
import type { PlanInput, ReviewPlan } from "./review-plan.ts";

/** Why `maxCostUsd` forbids this review before any call, if it does. */
export function refusalUnderCap(plan: ReviewPlan, input: PlanInput): ReticleError | undefined {
  const { maxCostUsd } = input.settings;
  if (maxCostUsd === undefined || !input.profiles || plan.packing.passes.length === 0) return undefined;

  const unpriced = priceRefusal("maxCostUsd", unpricedModels(plan, input, input.profiles));
  if (unpriced) return unpriced;

  const { costUsd, smallestCapUsd } = plan.estimate;
  const overCap = (costUsd ?? 0) > maxCostUsd;
  if (!overCap && plan.forecast.openingUsd(plan.packing) <= maxCostUsd) return undefined;
  const cause = overCap ? "over" : "but a call must first reserve its worst case, which is over";
  return new ReticleError(
    "over-cap",
    `This review is estimated at ${formatUsd(costUsd ?? 0)}, ${cause} maxCostUsd (${formatUsd(maxCostUsd)}). ` +
      `Raise it to ${formatUsd(roundUp(smallestCapUsd ?? 0))}, tighten pathFilters, or review a smaller change.`,
  );
}

export function unpricedModels(
  { packing }: ReviewPlan,
  { settings, verify }: PlanInput,
  profiles: ModelProfiles,
): string[] {
  return unpricedIn(profiles, { thorough: settings.thorough, packing: packing.strategy }, verify);
}

/** To the digits that are shown, so that the figure works when it is typed back. */
export function roundUp(usd: number): number {
  const stepsAUsd = usd >= 0.1 ? 100 : 10_000;
  return Math.ceil(usd * stepsAUsd) / stepsAUsd;
}
