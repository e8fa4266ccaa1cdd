import type { FailureCause } from "../../../ports/model.ts";
import type { Answer, CallFailure } from "../endpoint.ts";

/** A call that ended before the model wrote anything. */
export function turnedAway(cause: FailureCause, retry: CallFailure["retry"], message: string): Answer<never> {
  return { ok: false, cause, retry, message, tokens: { inputTokens: 0, outputTokens: 0 } };
}

export function tooLong(model: string, contextWindow: number): Answer<never> {
  return {
    ok: false,
    cause: "too-long",
    retry: "no",
    message: `The prompt and its reply do not fit the ${contextWindow}-token window of ${model}. Lower maxChunkTokens, or raise contextWindow if the model allows.`,
    contextWindow,
    tokens: { inputTokens: 0, outputTokens: 0 },
  };
}

export function cutOff(model: string, outputTokens: number): CallFailure {
  const message = `${model} was still writing after ${outputTokens} tokens. Lower maxChunkTokens, or use a stronger model.`;
  return { ok: false, cause: "truncated", retry: "no", message };
}

export function interrupted(): Answer<never> {
  return turnedAway("interrupted", "no", "The call was stopped before the model had answered.");
}
