import { createBudget, watchDenials } from "../../adapters/model/budget.ts";
import { openModels } from "../../adapters/model/open.ts";
import type { CallEvent } from "../../adapters/model/stack.ts";
import { ReticleError } from "../../core/error.ts";
import type { OnProgress, Usage } from "../../core/report.ts";
import { addUsage, NO_USAGE } from "../../core/usage.ts";
import type { Models } from "../../ports/model.ts";
import type { Settings } from "../../settings/settings.ts";
import type { BenchOptions } from "./options.ts";
import type { Expense } from "./results.ts";

/** Pays for every call of a run, and keeps an account for each piece of work. */
export interface BenchBudget {
  /** `cutShort`: Ctrl-C or the run's budget kept the work from its end. */
  pay<Value>(
    settings: Settings,
    work: (models: Models) => Value | Promise<Value>,
    onProgress?: OnProgress,
  ): Promise<{ value: Value; expense: Expense; cutShort: boolean }>;
  /** By this run: replayed calls are free. */
  spent: Usage;
  /** Whether a call has been turned away. */
  exhausted: boolean;
}

export function openBenchBudget(options: BenchOptions, untrustedPrices: string[]): BenchBudget {
  const { env, cache = true, download, signal, budgetUsd } = options;
  const shared = budgetUsd === undefined ? undefined : createBudget(budgetUsd);
  return {
    spent: NO_USAGE,
    exhausted: false,
    async pay(settings, work, onProgress) {
      const calls: CallEvent[] = [];
      let denied = false;
      const budget = shared && watchDenials(shared, () => (denied = this.exhausted = true));
      const access = { env, untrustedPrices, cache, download, signal, onProgress };
      const models = await openModels({ ...access, settings, budget, onCall: (call) => void calls.push(call) });
      if (!models) {
        const cure = "Set a provider's key or name one with --provider; --dry-run needs none.";
        throw new ReticleError("model-unavailable", `There is no model to measure. ${cure}`);
      }
      try {
        const startedAt = performance.now();
        const value = await work(models);
        const expense = expenseOf(calls, models, performance.now() - startedAt);
        return { value, expense, cutShort: denied || signal?.aborted === true };
      } finally {
        this.spent = addUsage(this.spent, models.usage());
        await models.close();
      }
    },
  };
}

function expenseOf(calls: CallEvent[], models: Models, elapsedMs: number): Expense {
  const expense: Expense = { usage: models.usage(), tasks: {}, requests: {}, replayed: 0, latencyMs: null };
  for (const { role, task, replayed, usage: billed } of calls) {
    // A reply may have been cached before its model's price was set.
    const priced = models.profiles[role].price?.costUsd({ ...billed, cacheReadTokens: billed.cachedInputTokens });
    const usage = { ...billed, costUsd: billed.costUsd ?? priced ?? null };
    expense.requests[role] = (expense.requests[role] ?? 0) + 1;
    expense.tasks[task] = addUsage(expense.tasks[task] ?? NO_USAGE, usage);
    if (replayed) expense.usage = addUsage(expense.usage, usage);
    expense.replayed += Number(replayed);
  }
  // A review that was replayed in part was quicker than any real one, so none of its time counts.
  return calls.length > 0 && expense.replayed === 0 ? { ...expense, latencyMs: Math.round(elapsedMs) } : expense;
}
