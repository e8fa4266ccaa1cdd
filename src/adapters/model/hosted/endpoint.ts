import { messageOf } from "../../../core/error.ts";
import { failure, NO_TOKENS, type Answer, type Call, type Endpoint } from "../endpoint.ts";
import { judgeCompletion } from "./completion.ts";
import { adapt, FULL_DIALECT, toSdkRequest, type Dialect, type Wire } from "./request.ts";
import { startExchange, type Exchange } from "./exchange.ts";
import { complaintIn, judgeComplaint, judgeNetworkError, quote, type Party } from "./faults.ts";

/** The model may have gone on working, and billing, behind a gateway that stopped waiting. */
const GATEWAY_TIMEOUTS = new Set([504, 524]);

export interface Host {
  identity: string;
  wire: Wire;
  fetch: typeof fetch;
  /** Of the base URL; it is added to every request. */
  query: string;
  party: Omit<Party, "model">;
  mayCutPrompts: boolean;
}

/**
 * Calls the SDK's provider models directly. That layer makes one request and logs nothing, whereas the layer above it
 * retries behind the budget's back.
 */
export function createHostedEndpoint(host: Host): Endpoint {
  const dialects = new Map<string, Dialect>();
  return {
    identity: host.identity,
    maxTextsPerEmbedding: host.wire.maxTextsPerEmbedding,
    complete: (call) => complete(host, call, dialects),
    embed: (model, texts, signal) => embed(host, model, texts, signal),
    close: async () => {},
  };
}

async function complete(host: Host, asked: Call, dialects: Map<string, Dialect>): Promise<Answer<string>> {
  const dialect = dialects.get(asked.model) ?? FULL_DIALECT;
  const call = { ...asked, maxOutputTokens: Math.min(asked.maxOutputTokens, dialect.outputLimit) };
  const party = { ...host.party, model: call.model };
  const setup = host.wire.setUp(call, dialect);
  const exchange = startExchange(host.fetch, host.query, setup.reshape);

  let thrown: unknown;
  try {
    const result = await setup.model(exchange.fetch).doGenerate(toSdkRequest(call, dialect, setup));
    const { received } = exchange;
    if (received && !complaintIn(received)) {
      return judgeCompletion(result, { call, party, json: received.json, mayCutPrompts: host.mayCutPrompts });
    }
  } catch (error) {
    thrown = error;
  }

  const failed = explain(exchange, thrown, party);
  const complaint = failed.cause === "unavailable" && exchange.received && complaintIn(exchange.received);
  const change =
    complaint && adapt({ ...dialect, maxOutputTokens: call.maxOutputTokens }, complaint.status, complaint.words);
  if (!change) return failed;
  dialects.set(call.model, { ...(dialects.get(call.model) ?? dialect), ...change });
  return { ...failed, retry: "now" };
}

async function embed(host: Host, model: string, values: string[], signal: AbortSignal): Promise<Answer<number[][]>> {
  const party = { ...host.party, model };
  const exchange = startExchange(host.fetch, host.query);
  try {
    const embedding = host.wire.embedding?.(model, exchange.fetch);
    if (!embedding) {
      const message = `${party.host} has no embedding models. Remove models.embed to rank files by keywords.`;
      return { ...failure("unavailable", "never", message), tokens: NO_TOKENS };
    }
    const { embeddings, usage } = await embedding.doEmbed({ values, abortSignal: signal });
    return {
      ok: true,
      value: embeddings,
      tokens: usage?.tokens ? { inputTokens: usage.tokens, outputTokens: 0 } : undefined,
    };
  } catch (error) {
    return explain(exchange, error, party);
  }
}

function explain({ received, networkError }: Exchange, thrown: unknown, party: Party): Answer<never> & { ok: false } {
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
  const turnedAway = (received.status >= 300 || complaint.status < 500) && !GATEWAY_TIMEOUTS.has(received.status);
  return { ...judgeComplaint(complaint, party), tokens: turnedAway ? NO_TOKENS : undefined };
}
