import type { FailureCause, TokenCounts } from "../../ports/model.ts";
import type { CallFailure } from "./endpoint.ts";

/** The usage of a call that was turned away. */
export const NO_TOKENS: Readonly<TokenCounts> = { inputTokens: 0, outputTokens: 0 };

export function failure(cause: FailureCause, retry: CallFailure["retry"], message: string): CallFailure {
  return { ok: false, cause, retry, message };
}

export const INTERRUPTED: Readonly<CallFailure> = failure("interrupted", "no", "The run was interrupted.");
