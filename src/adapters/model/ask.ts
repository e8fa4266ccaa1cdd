import { redactText } from "../../code/secrets/redact.ts";
import { isObject } from "../../core/json.ts";
import { byteLength, modelTokens } from "../../core/tokens.ts";
import type { ModelProfile, ModelRequest } from "../../ports/model.ts";
import type { ReplyCache } from "./cache.ts";
import { userMessage, failure, type CallFailure, type Endpoint } from "./endpoint.ts";
import type { Billed, Meter } from "./meter.ts";
import { readAnswers, readReply, type ReadReply } from "./read-reply.ts";
import type { Retrier } from "./retry.ts";

/** Covers what an endpoint adds to a prompt: role markers, and the words around a schema. */
const FRAMING_BYTES = 128;

/** What all requests of a run go through. */
export interface ModelClient {
  endpoint: Endpoint;
  cache: ReplyCache | undefined;
  meter: Meter;
  retrier: Retrier;
  /** Context windows that errors have revealed, by model. */
  windows: Map<string, number>;
}

type OutputTokens = ModelRequest<unknown>["outputTokens"];
type Understood<T> = ReadReply<T> & { ok: true };

/** What one call teaches the next. */
interface RetryState<T> {
  outputTokens: OutputTokens;
  lastLimit: number;
  /** What was wrong with the last answer. */
  complaint?: string;
  cutOff?: CallFailure;
  /** The answers so far, of which a part could not be read. A later answer adds to them, and cannot erase them. */
  flawed?: Understood<T>;
}

/** Replays a stored reply, or asks and stores. A replayed reply carries the bill of the request that first got it. */
export async function ask<T>(
  client: ModelClient,
  profile: ModelProfile,
  request: ModelRequest<T>,
): Promise<Billed<T> & { replayed?: true }> {
  const { system, shared = "", prefix, user, format } = request;
  const key = [client.endpoint.identity, profile.id, format.name, JSON.stringify(format.jsonSchema), system, shared];
  key.push(...(prefix ? [prefix, user] : [user]));

  const stored = await client.cache?.get(key);
  if (typeof stored?.reply === "string") {
    const replay = await readMasked(stored.reply, request);
    const { usage, elapsedMs } = stored;
    if (replay.ok && !format.flaw?.(replay.value)) {
      return { ok: true, value: replay.value, usage, elapsedMs, replayed: true };
    }
  }

  const state: RetryState<T> = { outputTokens: request.outputTokens, lastLimit: 0 };
  const result = await client.retrier({
    model: profile.id,
    kind: format.name,
    maxCalls: request.maxCalls,
    signal: request.signal,
    call: () => callOnce(client, profile, request, state),
  });
  const bill = { usage: result.usage, elapsedMs: result.elapsedMs };
  if (!result.ok) return state.flawed ? { ok: true, value: state.flawed.value, ...bill } : result;
  const reply = result.value.answers.map((json) => JSON.stringify(json)).join("\n");
  await client.cache?.put(key, { reply, ...bill });
  return { ok: true, value: result.value.value, ...bill };
}

async function callOnce<T>(
  client: ModelClient,
  profile: ModelProfile,
  request: ModelRequest<T>,
  state: RetryState<T>,
): Promise<Billed<Understood<T>>> {
  const { system, shared, prefix, format, keepBackUsd = 0, signal } = request;
  const reminder =
    state.complaint &&
    `Your last answer could not be read. ${state.complaint} Answer again in full, with the one JSON object that was asked for, and no prose.`;
  const today = new Date().toISOString().slice(0, "YYYY-MM-DD".length);
  const user = [request.user, reminder, `Today's date is ${today}.`].filter(Boolean).join("\n\n");
  const prompt = { model: profile.id, system, shared, prefix, user, format };
  const textBytes = byteLength(system) + byteLength(userMessage(prompt));
  const mostOutput = (): number => {
    const window = Math.min(profile.contextWindow, client.windows.get(profile.id) ?? Infinity);
    return Math.min(profile.maxOutputTokens, window - modelTokens(textBytes));
  };
  // Our count of the prompt errs high, so the floor is asked for even where it seems not to fit: the endpoint decides.
  const floor = Math.ceil(Math.min(state.outputTokens.floor, profile.maxOutputTokens));
  const wanted = Math.max(floor, Math.floor(Math.min(state.outputTokens.wanted, mostOutput())));

  const answer = await client.meter.call({
    model: profile,
    inputBytes: textBytes + byteLength(JSON.stringify(format.jsonSchema)) + FRAMING_BYTES,
    outputTokens: { wanted, floor },
    keepBackUsd,
    signal,
    send(maxOutputTokens, watch) {
      state.lastLimit = maxOutputTokens;
      return client.endpoint.complete({ ...prompt, maxOutputTokens, ...watch });
    },
  });

  const result = answer.ok ? await understand(answer.value, profile.id, request, state) : answer;
  const bill = { usage: answer.usage, elapsedMs: answer.elapsedMs };
  if (result.ok) return { ok: true, value: result, ...bill };
  if (result.contextWindow) client.windows.set(profile.id, result.contextWindow);
  return { ...prepareRetry(result, state, mostOutput()), ...bill };
}

async function understand<T>(
  text: string,
  model: string,
  request: ModelRequest<T>,
  state: RetryState<T>,
): Promise<Understood<T> | CallFailure> {
  const reply = await readMasked(text, request, request.format.join && state.flawed?.answers);
  if (reply.ok) {
    state.complaint = request.format.flaw?.(reply.value);
    if (state.complaint === undefined) return reply;
    state.flawed = reply;
    return { ...failure("malformed", "no", `A part of the reply of ${model} could not be read.`), answered: true };
  }
  if (reply.problem === "cut-off") {
    return failure("truncated", "no", `The reply of ${model} was cut off. Lower maxChunkTokens, or use another model.`);
  }
  state.complaint = reply.complaint;
  const message = `The answer of ${model} could not be read. ${reply.complaint} Run again, or use a stronger model.`;
  return failure("malformed", "no", message);
}

/** A model can piece together a secret that its input did not show, and what it writes is stored and published. */
export async function readMasked<T>(
  text: string,
  request: ModelRequest<T>,
  earlier: unknown[] = [],
): Promise<ReadReply<T>> {
  const reply = readReply(text, request.format);
  if (!reply.ok) return reply;
  const prompt = userMessage(request);

  async function mask(json: unknown): Promise<unknown> {
    if (Array.isArray(json)) return Promise.all(json.map(mask));
    if (isObject(json)) {
      const fields = Object.entries(json).map(async ([name, field]) => [name, await mask(field)] as const);
      return Object.fromEntries(await Promise.all(fields));
    }
    if (typeof json !== "string") return json;
    const masked = await redactText(json);
    // A quote of the prompt was masked there, with its context. Masked again without it, it might no longer be found.
    return masked === json || json.split("\n").every((line) => prompt.includes(line.trim())) ? json : masked;
  }
  return readAnswers([...earlier, ...(await Promise.all(reply.answers.map(mask)))], request.format);
}

/** Prepares the next call, and says whether there should be one. */
function prepareRetry(failed: CallFailure, state: RetryState<unknown>, mostOutput: number): CallFailure {
  const again: CallFailure = { ...failed, retry: "later", retryAfterMs: 0 };
  switch (failed.cause) {
    case "malformed":
      state.complaint ??= "It did not follow the schema.";
      return failed.retry === "no" ? again : failed;
    case "truncated":
      if (state.cutOff || mostOutput <= state.lastLimit) return { ...failed, retry: "no" };
      state.cutOff = { ...failed, retry: "no" };
      state.outputTokens = {
        floor: Math.min(Math.ceil(state.lastLimit * 1.5), mostOutput),
        wanted: state.outputTokens.wanted * 2,
      };
      return again;
    case "too-long":
      // Some servers count the output limit against the window, and then the prompt itself may fit.
      if (mostOutput >= state.outputTokens.floor && mostOutput < state.lastLimit) return again;
      return state.cutOff ?? { ...failed, retry: "no" };
    case "cost-cap":
      // A longer reply is out of reach, but a smaller pass may not be.
      return state.cutOff ?? failed;
    default:
      return failed;
  }
}
