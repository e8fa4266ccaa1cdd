import type { Budget } from "../../../ports/model.ts";
import { createBudget } from "../../../adapters/model/budget.ts";

/** What earlier attempts have left of a review's cap. It counts for itself, since a failed attempt has no report. */
export function createJobBudget(leftUsd: number, onSpent: (usd: number) => void): Budget {
  const budget = createBudget(leftUsd);
  return {
    async reserve(request) {
      const grant = await budget.reserve(request);
      if (!grant) return undefined;
      return {
        grantedUsd: grant.grantedUsd,
        settle(costUsd) {
          onSpent(costUsd);
          return grant.settle(costUsd);
        },
      };
    },
  };
}
