import type { Budget, Models } from "../../ports/model.ts";
import { priceRefusal, unpricedIn } from "../../settings/unpriced.ts";
import { bothBudgets, createBudget } from "./budget.ts";
import { openReplyCache } from "./cache.ts";
import type { ConnectOptions, ProfileOptions } from "./endpoint.ts";
import { describeCredentials } from "./profiles.ts";
import { AGENT_PROFILES, PROVIDER_TABLE } from "./providers.ts";
import { stackModels, type CallEvent } from "./stack.ts";

export interface OpenOptions extends ConnectOptions, ProfileOptions {
  /** False bypasses the reply cache. */
  cache: boolean;
  /** Applies besides `maxCostUsd`. */
  budget?: Budget;
  /** The project's folder, where a caller works who could answer tasks. The Action and the service have no such caller. */
  root?: string;
  cwd?: string;
  onCall?: (event: CallEvent) => void;
}

/** The models of one run. Undefined when there is none to be had. */
export async function openModels(options: OpenOptions): Promise<Models | undefined> {
  const { settings, env, budget: shared, signal, onCall, root } = options;
  const { provider, variable } = describeCredentials(settings, env);
  if (provider === "agent" && root !== undefined) {
    return (await import("./agent.ts")).openAgent(AGENT_PROFILES, { ...options, root });
  }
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
