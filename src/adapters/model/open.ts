import type { Budget, Models } from "../../ports/model.ts";
import { priceRefusal, unpricedIn } from "../../settings/unpriced.ts";
import { bothBudgets, createBudget } from "./budget.ts";
import { openReplyCache } from "./cache.ts";
import { describeCredentials } from "./credentials.ts";
import type { ConnectOptions, ProfileOptions } from "./endpoint.ts";
import { PROVIDER_TABLE } from "./providers.ts";
import { stackModels, type CallEvent } from "./stack.ts";

export interface OpenOptions extends ConnectOptions, ProfileOptions {
  /** False bypasses the reply cache. */
  cache: boolean;
  /** Applies besides `maxCostUsd`. */
  budget?: Budget;
  onCall?: (event: CallEvent) => void;
}

/** The models of one run. Undefined when there is none to be had. */
export async function openModels(options: OpenOptions): Promise<Models | undefined> {
  const { settings, env, budget: shared, signal, onCall } = options;
  const { provider, variable } = describeCredentials(settings, env);
  const connection = await PROVIDER_TABLE[provider].connect(options);
  if (!connection) return undefined;
  if (provider !== settings.provider) {
    options.onProgress?.({ kind: "note", message: `Using ${provider}, because ${variable ?? "baseURL"} is set.` });
  }
  const refusal = shared && priceRefusal("A budget", unpricedIn(connection.profiles, settings));
  if (refusal) throw refusal;

  const own = settings.maxCostUsd === undefined ? undefined : createBudget(settings.maxCostUsd);
  const budget = own && shared ? bothBudgets(own, shared) : (own ?? shared);
  const cache = options.cache ? openReplyCache(env) : undefined;
  return stackModels(connection, { settings, cache, budget, signal, onCall });
}
