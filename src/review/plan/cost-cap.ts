import { ReticleError } from "../../core/error.ts";
import type { Lineup } from "../../ports/model.ts";
import { formatUsd } from "../../core/text.ts";
import { priceRefusal, unpricedIn } from "./unpriced.ts";
import type { Blueprint } from "./review-plan.ts";
import type { PlanJob } from "../job.ts";

/** Why `maxCostUsd` forbids this review before any call, if it does. */
export function refusalUnderCap(blueprint: Blueprint, job: PlanJob): ReticleError | undefined {
  const { maxCostUsd } = job.settings;
  if (maxCostUsd === undefined || !job.lineup || blueprint.packing.passes.length === 0) return undefined;

  const unpriced = priceRefusal("maxCostUsd", unpricedModels(blueprint, job, job.lineup));
  if (unpriced) return unpriced;

  const { costUsd, smallestCapUsd } = blueprint.estimate;
  const overCap = (costUsd ?? 0) > maxCostUsd;
  if (!overCap && blueprint.forecast.openingUsd(blueprint.packing) <= maxCostUsd) return undefined;
  const cause = overCap ? "over" : "but a call must first reserve its worst case, which is over";
  return new ReticleError(
    "over-cap",
    `This review is estimated at ${formatUsd(costUsd ?? 0)}, ${cause} maxCostUsd (${formatUsd(maxCostUsd)}). ` +
      `Raise it to ${formatUsd(roundUp(smallestCapUsd ?? 0))}, tighten pathFilters, or review a smaller change.`,
  );
}

export function unpricedModels({ packing }: Blueprint, { settings, verify }: PlanJob, lineup: Lineup): string[] {
  return unpricedIn(lineup, { thorough: settings.thorough, packing: packing.strategy }, verify);
}

/** To the digits that are shown, so that the figure works when it is typed back. */
export function roundUp(usd: number): number {
  const stepsAUsd = usd >= 0.1 ? 100 : 10_000;
  return Math.ceil(usd * stepsAUsd) / stepsAUsd;
}
