import { ReticleError } from "../../core/error.ts";
import type { ModelProfiles, Models } from "../../ports/model.ts";
import type { OnProgress, Usage } from "../../core/report.ts";
import type { Settings } from "../../settings/settings.ts";
import { addUsage, NO_USAGE } from "../../core/usage.ts";
import { createBudget, watchDenials } from "../../adapters/model/budget.ts";
import { openModels } from "../../adapters/model/open.ts";
import type { CallEvent } from "../../adapters/model/stack.ts";
import type { BenchOptions } from "./options.ts";
import type { Expense } from "./results.ts";

interface Paid<Value> {
  value: Value;
  expense: Expense;
  /** Ctrl-C or the run's budget kept the work from its end. */
  cutShort: boolean;
}

/** Pays for every call of a run, from one budget, and keeps an account for each piece of work. */
export interface Purse {
  pay<Value>(
    settings: Settings,
    work: (models: Models) => Promise<Value>,
    onProgress?: OnProgress,
  ): Promise<Paid<Value>>;
  /** By this run: replayed calls are free. */
  spent(): Usage;
  /** Whether the budget has turned a call away. */
  isEmpty(): boolean;
}

export function openPurse(options: BenchOptions, untrustedPrices: string[]): Purse {
  const { env, cache = true, download, signal, budgetUsd } = options;
  const shared = budgetUsd === undefined ? undefined : createBudget(budgetUsd);
  let spent = NO_USAGE;
  let isEmpty = false;

  const pay: Purse["pay"] = async (settings, work, onProgress) => {
    const calls: CallEvent[] = [];
    let denied = false;
    const budget = shared && watchDenials(shared, () => (denied = isEmpty = true));
    const onCall = (call: CallEvent): void => void calls.push(call);
    const access = { env, untrustedPrices, cache, download, signal, onProgress };
    const models = await openModels({ ...access, settings, budget, onCall });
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
      spent = addUsage(spent, models.usage());
      await models.close();
    }
  };
  return { pay, spent: () => spent, isEmpty: () => isEmpty };
}

function expenseOf(calls: CallEvent[], models: Models, elapsedMs: number): Expense {
  const replays = calls.filter((call) => call.replayed);
  const requests: Expense["requests"] = {};
  for (const { role } of calls) requests[role] = (requests[role] ?? 0) + 1;
  return {
    usage: replays.map((call) => withPrice(call, models.profiles)).reduce(addUsage, models.usage()),
    requests,
    replayed: replays.length,
    // A review that was replayed in part was quicker than any real one, so none of its time counts.
    latencyMs: calls.length > 0 && replays.length === 0 ? Math.round(elapsedMs) : null,
  };
}

/** A reply may have been cached before its model's price was set. */
function withPrice({ role, usage }: CallEvent, profiles: ModelProfiles): Usage {
  const tokens = { ...usage, cacheReadTokens: usage.cachedInputTokens };
  return { ...usage, costUsd: usage.costUsd ?? profiles[role].price?.costUsd(tokens) ?? null };
}
