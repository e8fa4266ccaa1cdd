import { ReticleError } from "../core/error.ts";
import type { Budget, Lineup, Models } from "../core/model.ts";
import type { Settings } from "../core/settings.ts";
import { bothBudgets, createBudget } from "./budget.ts";
import { openReplyCache } from "./cache/replies.ts";
import { describeCredentials } from "./credentials.ts";
import type { Connection, ConnectOptions } from "./endpoint.ts";
import { hostedLineup } from "./lineup.ts";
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
  if (shared) requirePrices(connection.lineup, settings);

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
  const { lineup, warnings } = await hostedLineup(provider, options);
  const endpoint = await connectHosted(provider, options);
  if (settings.provider === "auto") {
    onProgress?.({ kind: "note", message: `Using ${provider}, because ${variable ?? "baseURL"} is set.` });
  }
  return { endpoint, lineup, warnings };
}

function requirePrices(lineup: Lineup, { thorough, packing }: Settings): void {
  const inUse = [
    thorough ? lineup.deep : lineup.review,
    lineup.verify,
    packing === "map-reduce" ? lineup.triage : undefined,
    packing === "retrieval" ? lineup.embed : undefined,
  ];
  const unpriced = new Set(inUse.flatMap((model) => (model && !model.price ? [model.id] : [])));
  if (unpriced.size === 0) return;
  const entries = [...unpriced].map((id) => `${JSON.stringify(id)}: { input: USD, output: USD }`).join(", ");
  throw new ReticleError(
    "price-unknown",
    `A budget is set but the price of ${[...unpriced].join(" and ")} is unknown. Add, per million tokens: modelPrices: { ${entries} }`,
  );
}
