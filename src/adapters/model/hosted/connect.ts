import { messageOf, ReticleError } from "../../../core/error.ts";
import type { Environment } from "../../../settings/settings.ts";
import { createFetch } from "../../net/fetch.ts";
import { customise, readSecret } from "../custom.ts";
import { failure, NO_TOKENS, type Answer, type Call, type ConnectOptions, type Endpoint } from "../endpoint.ts";
import { judgeCompletion, readCompletion } from "./completion.ts";
import { exchange, replay, type Outcome, type Route } from "./exchange.ts";
import { complaintIn, judgeComplaint, judgeNetworkError, quote, type Party } from "./faults.ts";
import { adapt, FULL_DIALECT, toSdkRequest, type Dialect, type HostedProvider, type Wire } from "./request.ts";

/** The model may have gone on working, and billing, behind a gateway that stopped waiting. */
const GATEWAY_TIMEOUTS = new Set([504, 524]);

interface Host {
  wire: Wire;
  route: Route;
  party: Omit<Party, "model">;
  /** What each model's endpoint has turned out to accept, and what is tried first. */
  dialects: Map<string, Dialect>;
  firstDialect: Dialect;
  mayCutPrompts: boolean;
  statesCost: boolean;
}

/**
 * Calls the SDK's provider models directly. That layer makes one request and logs nothing, whereas the layer above it
 * retries behind the budget's back.
 */
export async function connectHosted(provider: HostedProvider, { settings, env }: ConnectOptions): Promise<Endpoint> {
  const { name, keyVariables } = provider;
  const variable = keyVariables.find((each) => env[each]?.trim());
  if (variable === undefined && !provider.keyIsOptional) {
    throw new ReticleError("credentials", `The ${name} provider needs a key. Set ${keyVariables.join(" or ")}.`);
  }
  const key = (variable && readSecret(env, variable)) ?? "";
  const { baseURL, url, isStandard } = addressOf(provider, settings.baseURL, env);
  const { headers, secrets, identity } = customise(settings, provider.headers?.(env));
  const { extraBody, effort } = settings;
  const wire = await provider.wire({ baseURL, key, variable, env, extraBody });
  if (settings.models.embed !== undefined && !wire.embedding) {
    throw new ReticleError("settings", `The ${name} provider has no embedding models. Remove models.embed.`);
  }

  const host: Host = {
    wire,
    route: { fetch: createFetch(env), query: url.searchParams, headers },
    party: {
      host: url.host,
      keyVariable: variable ?? keyVariables[0],
      sendsKey: key !== "",
      secrets: [key, ...secrets, ...(wire.secrets ?? [])],
    },
    dialects: new Map(),
    firstDialect: { ...FULL_DIALECT, effort, stream: extraBody.stream !== false },
    mayCutPrompts: provider.mayCutPrompts === "anywhere" || (provider.mayCutPrompts !== undefined && !isStandard),
    statesCost: provider.statesCost === true,
  };
  return {
    identity: `${name} ${baseURL}${identity}`,
    maxTextsPerEmbedding: wire.maxTextsPerEmbedding,
    complete: (call) => complete(host, call),
    embed: (model, texts, signal) => embed(host, model, texts, signal),
    close: async () => {},
  };
}

/** `baseURL` has no trailing slash and no query. The address is never shown, since it may hold a secret. */
function addressOf(
  { name, address: site }: HostedProvider,
  setting: string | undefined,
  env: Environment,
): { baseURL: string; url: URL; isStandard: boolean } {
  const custom = setting ?? (env[site.variable ?? ""]?.trim() || undefined);
  const address = custom ?? (typeof site.standard === "function" ? site.standard(env) : site.standard);
  if (address === undefined) {
    throw new ReticleError("settings", `The ${name} provider needs an address. Set baseURL or pass --base-url.`);
  }
  const origin = setting === undefined ? site.variable : "baseURL";
  const url = /^https?:\/\//i.test(address) && URL.canParse(address) ? new URL(address) : undefined;
  if (!url) throw new ReticleError("settings", `${origin} is not an address. Write it like http://localhost:8080/v1.`);
  if (url.username || url.password) {
    throw new ReticleError(
      "settings",
      `${origin} holds a user name or password. Put the key in the environment instead.`,
    );
  }

  const { path: usual = "" } = site;
  let path = url.pathname.replace(/\/+$/, "").replace(/\/chat\/completions$/, "") || usual;
  if (site.alwaysAddsPath && setting === undefined && !path.endsWith(usual)) path += usual;
  return { baseURL: url.origin + path, url, isStandard: custom === undefined };
}

async function complete(host: Host, asked: Call): Promise<Answer<string>> {
  const dialect = host.dialects.get(asked.model) ?? host.firstDialect;
  const call = { ...asked, maxOutputTokens: Math.min(asked.maxOutputTokens, dialect.outputLimit) };
  const party = { ...host.party, model: call.model };
  const setup = host.wire.setUp(call, dialect);
  const request = toSdkRequest(call, dialect, setup);
  const outcome = await exchange({ ...host.route, reshape: setup.reshape, onActivity: call.onActivity }, (fetch) =>
    setup.model(fetch)[dialect.stream ? "doStream" : "doGenerate"](request),
  );

  const { received } = outcome;
  const complaint = received && complaintIn(received);
  if (received && !complaint) {
    const completion = await readCompletion(received, setup.model(replay(received)), request).catch(() => undefined);
    if (completion) return judgeCompletion(completion, { ...host, call, party, events: received.events });
  }

  const failed = explain(outcome, party);
  const sent = { ...dialect, maxOutputTokens: call.maxOutputTokens, path: received?.path ?? "" };
  const change = complaint && failed.cause === "unavailable" && adapt(sent, complaint.status, complaint.words);
  if (!change) return failed;
  host.dialects.set(call.model, { ...(host.dialects.get(call.model) ?? dialect), ...change });
  return { ...failed, retry: "now" };
}

async function embed(host: Host, model: string, values: string[], signal: AbortSignal): Promise<Answer<number[][]>> {
  const request = async (fetch: typeof globalThis.fetch): Promise<Answer<number[][]> | undefined> => {
    const result = await host.wire.embedding?.(model, fetch).doEmbed({ values, abortSignal: signal });
    const inputTokens = result?.usage?.tokens;
    return (
      result && {
        ok: true,
        value: result.embeddings,
        tokens: inputTokens ? { inputTokens, outputTokens: 0 } : undefined,
      }
    );
  };
  const outcome = await exchange(host.route, request);
  const answer = outcome.received && (await request(replay(outcome.received)).catch(() => undefined));
  return answer ?? explain(outcome, { ...host.party, model });
}

function explain({ received, networkError, thrown }: Outcome, party: Party): Answer<never> & { ok: false } {
  if (networkError !== undefined) {
    const { failed, sent } = judgeNetworkError(networkError, party);
    return { ...failed, tokens: sent ? undefined : NO_TOKENS };
  }
  if (!received) {
    const message = `No request to ${party.model} could be made (${quote(messageOf(thrown), party)}). Check the model settings.`;
    return { ...failure("unavailable", "no", message), tokens: NO_TOKENS };
  }

  const complaint = complaintIn(received);
  if (!complaint) {
    const message = `${party.host} sent something other than a model's reply (${quote(received.text, party) || "nothing"}). Check provider and baseURL.`;
    return { ...failure("unavailable", "later", message), tokens: undefined };
  }
  const beforeAnyOutput = received.status >= 300 || (complaint.status < 500 && received.events.length === 1);
  const turnedAway = beforeAnyOutput && !GATEWAY_TIMEOUTS.has(received.status);
  return { ...judgeComplaint(complaint, party), tokens: turnedAway ? NO_TOKENS : undefined };
}
