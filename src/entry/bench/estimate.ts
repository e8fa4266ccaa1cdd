import type { ModelProfile } from "../../ports/model.ts";
import { formatUsd, plural } from "../../core/text.ts";
import { addCost, addUsage, NO_USAGE } from "../../core/usage.ts";
import { TYPICAL_JUDGE_CALL } from "./judge.ts";
import type { CaseResult } from "./results.ts";

/** What the run is about to do and cost, from its plans. */
export function describeEstimate(plans: CaseResult[], judge: ModelProfile | undefined, budgetUsd = Infinity): string {
  const trials = plans.flatMap((plan) => plan.trials);
  const reviews = trials.map(({ usage }) => usage).reduce(addUsage, NO_USAGE);
  const rulings = judge ? plans.flatMap(({ bugs }) => bugs).length : 0;
  const rulingUsd = judge ? (judge.price?.costUsd(TYPICAL_JUDGE_CALL) ?? null) : 0;
  const costUsd = addCost(reviews.costUsd, rulingUsd && rulingUsd * rulings);
  const rulingTokens = TYPICAL_JUDGE_CALL.inputTokens + TYPICAL_JUDGE_CALL.outputTokens;
  const tokens = plural(reviews.inputTokens + reviews.outputTokens + rulings * rulingTokens, "token");

  const work = `${plural(trials.length, "review")} of ${plural(plans.length, "change")}`;
  const price = costUsd === null ? "at an unknown price" : formatUsd(costUsd);
  const overCap = (costUsd ?? 0) > budgetUsd ? ` The run stops at ${formatUsd(budgetUsd)}, so it may not finish.` : "";
  return `Estimate for ${work}: ${tokens}, ${price}, less what is cached.${overCap}`;
}
