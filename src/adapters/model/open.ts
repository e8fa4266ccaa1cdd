import type { Budget, Models } from "../../ports/model.ts";
import { priceRefusal, unpricedIn } from "../../settings/unpriced.ts";
import { bothBudgets, createBudget } from "./budget.ts";
import { openReplyCache } from "./cache.ts";
import { describeCredentials } from "./credentials.ts";
import type { Connection, ConnectOptions } from "./endpoint.ts";
import { hostedProfiles } from "./profiles.ts";
import { isHosted } from "./providers.ts";
import { stackModels, type CallEvent } from "./stack.ts";

export interface OpenOptions extends ConnectOptions {
  untrustedPrices: string[];
  /** False bypasses the reply cache. */
  cache: boolean;
  /** Applies besides `maxCostUsd`. */
  budget?: Budget;
  onCall?: (event: CallEvent) => void;
}

/** The models of one run. Undefined when there is none to be had. */
export async function openModels(options: OpenOptions): Promise<Models | undefined> {
  const { settings, env, budget: shared, signal, onCall } = options;
  const connection = await connect(options);
  if (!connection) return undefined;
  const refusal = shared && priceRefusal("A budget", unpricedIn(connection.profiles, settings));
  if (refusal) throw refusal;

  const own = settings.maxCostUsd === undefined ? undefined : createBudget(settings.maxCostUsd);
  const budget = own && shared ? bothBudgets(own, shared) : (own ?? shared);
  const cache = options.cache ? openReplyCache(env) : undefined;
  return stackModels(connection, { settings, cache, budget, signal, onCall });
}

async function connect(options: OpenOptions): Promise<Connection | undefined> {
  const { settings, env, onProgress } = options;
  const { provider, variable } = describeCredentials(settings, env);
  if (provider === "none") return undefined;
  if (provider === "ollama") return (await import("./ollama/connect.ts")).connectOllama(options);
  if (!isHosted(provider)) return (await import("./embedded/connect.ts")).connectEmbedded(options);

  const { connectHosted } = await import("./hosted/connect.ts");
  const { profiles, warnings } = await hostedProfiles(provider, options);
  const endpoint = await connectHosted(provider, options);
  if (settings.provider === "auto") {
    onProgress?.({ kind: "note", message: `Using ${provider}, because ${variable ?? "baseURL"} is set.` });
  }
  return { endpoint, profiles, warnings };
}
