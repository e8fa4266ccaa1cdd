import type { ModelProfile, ModelRequest } from "../../ports/model.ts";
import { byteLength, modelTokens } from "../../core/tokens.ts";
import type { CallFailure, Endpoint } from "./endpoint.ts";
import { failure } from "./failure.ts";
import type { Billed, Meter } from "./meter.ts";
import { readReply } from "./read-reply.ts";
import type { Retrier } from "./retry.ts";

const REMINDER =
  "Your last answer could not be read. Answer with the one JSON object that was asked for, and no prose.";

/** Covers what an endpoint adds to a prompt: role markers, and the words around a schema. */
const FRAMING_BYTES = 128;

/** What all requests of a run go through. */
export interface Line {
  /** Set once the endpoint has asked for a key that it was not given. */
  keyWanted?: true;
  endpoint: Endpoint;
  meter: Meter;
  retrier: Retrier;
  /** Context windows that errors have revealed, by model. */
  windows: Map<string, number>;
}

/** The text is kept for the reply cache. */
interface Read<T> {
  value: T;
  text: string;
}

/** What one call teaches the next. */
interface Attempt {
  room: { wanted: number; floor: number };
  remind: boolean;
  lastLimit: number;
  cutOff?: CallFailure;
}

/** Asks until the reply can be read or the request's calls are used up. */
export function ask<T>(line: Line, profile: ModelProfile, request: ModelRequest<T>): Promise<Billed<Read<T>>> {
  const attempt: Attempt = { room: request.outputTokens, remind: false, lastLimit: 0 };
  const { format, maxCalls, signal } = request;

  async function call(): Promise<Billed<Read<T>>> {
    const user = [request.user, ...(attempt.remind ? [REMINDER] : []), `Today's date is ${today()}.`].join("\n\n");
    const prompt = { model: profile.id, system: request.system, shared: request.shared, user, format };
    const textBytes = byteLength(prompt.system) + byteLength(prompt.shared ?? "") + byteLength(user);
    const mostRoom = (): number => roomFor(textBytes, profile, line.windows.get(profile.id));

    const answer = await line.meter.call({
      model: profile,
      inputBytes: textBytes + byteLength(JSON.stringify(format.jsonSchema)) + FRAMING_BYTES,
      outputTokens: fit(attempt.room, profile, mostRoom()),
      keepBackUsd: request.keepBackUsd ?? 0,
      signal,
      send(maxOutputTokens, callSignal) {
        attempt.lastLimit = maxOutputTokens;
        return line.endpoint.complete({ ...prompt, maxOutputTokens, signal: callSignal });
      },
    });

    const result = answer.ok ? read(answer.value, profile.id, request) : answer;
    if (!result.ok && result.contextWindow) line.windows.set(profile.id, result.contextWindow);
    const { usage, elapsedMs } = answer;
    return { ...(result.ok ? result : learnFrom(result, attempt, mostRoom())), usage, elapsedMs };
  }

  return line.retrier({ model: profile.id, kind: format.name, maxCalls, signal, call });
}

function today(): string {
  return new Date().toISOString().slice(0, "YYYY-MM-DD".length);
}

function roomFor(promptBytes: number, profile: ModelProfile, revealedWindow = Infinity): number {
  return Math.min(profile.maxOutputTokens, Math.min(profile.contextWindow, revealedWindow) - modelTokens(promptBytes));
}

/** Our count of the prompt errs high, so the floor is asked for even where it seems not to fit: the endpoint decides. */
function fit(room: Attempt["room"], profile: ModelProfile, mostRoom: number): Attempt["room"] {
  const floor = Math.ceil(Math.min(room.floor, profile.maxOutputTokens));
  return { floor, wanted: Math.max(floor, Math.floor(Math.min(room.wanted, mostRoom))) };
}

function read<T>(text: string, model: string, request: ModelRequest<T>): { ok: true; value: Read<T> } | CallFailure {
  const reading = readReply(text, request.format);
  if (reading.ok) return { ok: true, value: { value: reading.value, text } };
  if (reading.problem === "cut-off") {
    return failure("truncated", "no", `The reply of ${model} was cut off. Lower maxChunkTokens, or use another model.`);
  }
  const what = reading.problem === "empty" ? "gave an empty answer" : "did not answer with the JSON that was asked for";
  return failure("malformed", "no", `${model} ${what}. Run again, or use a stronger model.`);
}

/** Prepares the next call, and says whether there should be one. */
function learnFrom(failed: CallFailure, attempt: Attempt, mostRoom: number): CallFailure {
  const again: CallFailure = { ...failed, retry: "later", retryAfterMs: 0 };
  switch (failed.cause) {
    case "malformed":
      attempt.remind = true;
      return failed.retry === "no" ? again : failed;
    case "truncated":
      if (attempt.cutOff || mostRoom <= attempt.lastLimit) return { ...failed, retry: "no" };
      attempt.cutOff = { ...failed, retry: "no" };
      attempt.room = { floor: Math.min(Math.ceil(attempt.lastLimit * 1.5), mostRoom), wanted: attempt.room.wanted * 2 };
      return again;
    case "too-long":
      // Some servers count the output limit against the window, and then the prompt itself may fit.
      if (mostRoom >= attempt.room.floor && mostRoom < attempt.lastLimit) return again;
      return attempt.cutOff ?? { ...failed, retry: "no" };
    case "cost-cap":
      // More room is out of reach, but a smaller pass may not be.
      return attempt.cutOff ?? failed;
    default:
      return failed;
  }
}
