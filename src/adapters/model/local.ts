import type { ModelProfile, Price, FailureCause } from "../../ports/model.ts";
import type { OnProgress } from "../../core/report.ts";
import { failure, NO_TOKENS, type Answer, type CallFailure } from "./endpoint.ts";

export const FREE: Price = { costUsd: () => 0, worstCaseUsd: () => 0 };

/** The share of the window that a reply may take. */
const REPLY_SHARE = 1 / 4;

/** A model on the user's own hardware. */
export function localProfile(id: string, contextWindow: number): ModelProfile {
  return { id, contextWindow, maxOutputTokens: Math.floor(contextWindow * REPLY_SHARE), price: FREE, small: true };
}

/** A call that ended before the model wrote anything. */
export function turnedAway(cause: FailureCause, retry: CallFailure["retry"], message: string): Answer<never> {
  return { ...failure(cause, retry, message), tokens: NO_TOKENS };
}

export function tooLong(model: string, contextWindow: number): Answer<never> {
  const message = `The prompt and its reply do not fit the ${contextWindow}-token window of ${model}. Lower maxChunkTokens, or raise contextWindow if the model allows.`;
  return { ...failure("too-long", "no", message), contextWindow, tokens: NO_TOKENS };
}

export function cutOff(model: string, outputTokens: number): CallFailure {
  const message = `${model} was still writing after ${outputTokens} tokens. Lower maxChunkTokens, or use a stronger model.`;
  return failure("truncated", "no", message);
}

export function interrupted(): Answer<never> {
  return turnedAway("interrupted", "no", "The call was stopped before the model had answered.");
}

const REPORT_INTERVAL_MS = 500;

/**
 * Starts the clock on one phase of a call, and returns a function to call with the tokens done so far. A reply's length
 * is not known beforehand, so `expectedTokens` may be a guess; once it is passed, no time is promised.
 */
export function startPace(
  phase: "reading" | "writing",
  expectedTokens: number,
  onProgress: OnProgress | undefined,
): (doneTokens: number) => void {
  const startMs = performance.now();
  let reportedMs = -Infinity;
  return (doneTokens) => {
    const nowMs = performance.now();
    if (doneTokens <= 0 || nowMs - reportedMs < REPORT_INTERVAL_MS) return;
    reportedMs = nowMs;
    const tokensPerSecond = doneTokens / (Math.max(nowMs - startMs, 1) / 1000);
    const secondsLeft = doneTokens > expectedTokens ? null : (expectedTokens - doneTokens) / tokensPerSecond;
    onProgress?.({ kind: "local-model", phase, tokensPerSecond, secondsLeft });
  };
}

/** About one finding, or one verdict with its explanation. */
export const TYPICAL_REPLY_TOKENS = 250;

type Schema = Record<string, unknown>;

const MAX_STRING_LENGTH = 600;
/** What the short prompts ask for at most. A weak model fills whatever it is given. */
const MAX_OUTER_ITEMS = 3;
const MAX_INNER_ITEMS = 2;

/**
 * A reply's schema as a grammar needs it. Small models repeat themselves until the output limit, which wastes minutes
 * and the whole reply, so strings and arrays get an end. Alternatives become `oneOf`, which both engines read.
 */
export function boundedSchema(schema: Schema, maxItems = MAX_OUTER_ITEMS): Schema {
  const { anyOf, type, properties, items } = schema;
  const bound = (part: unknown): Schema => boundedSchema(part as Schema, maxItems);

  if (Array.isArray(anyOf)) return { oneOf: anyOf.map(bound) };
  if (Array.isArray(schema.enum)) return { enum: schema.enum };
  if (Array.isArray(type)) return { oneOf: type.map((one: unknown) => bound({ ...schema, type: one })) };
  if (type === "string") return { maxLength: MAX_STRING_LENGTH, ...schema };
  if (type === "array") return { maxItems, ...schema, items: boundedSchema(items as Schema, MAX_INNER_ITEMS) };
  if (type !== "object") return schema;
  const fields = Object.entries(properties ?? {}).map(([name, field]) => [name, bound(field)] as const);
  return { ...schema, properties: Object.fromEntries(fields) };
}
