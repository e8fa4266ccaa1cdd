import type { CallFailure } from "./endpoint.ts";

/** Two requests may fail for reasons of their own, so the third is the first that says something about the model. */
const FAILURES_WITHOUT_ANY_SUCCESS = 3;
const FAILURES_AFTER_A_SUCCESS = 6;

/** Decides when a run gives up on one model. */
export interface Breaker {
  /** Why no further call of this kind is made, if none is. */
  refusal(kind: string): CallFailure | undefined;
  /** For a failure that no later call can escape, such as a bad key. */
  trip(failure: CallFailure): void;
  /** The end of a request, after all its retries. */
  record(kind: string, result: { ok: true } | CallFailure): void;
}

/** Streaks are kept by kind of request: a model that cannot write verdicts may still be finding bugs. */
export function createBreaker(model: string): Breaker {
  let fatal: CallFailure | undefined;
  const streaks = new Map<string, { limit: number; failures: CallFailure[] }>();

  return {
    refusal(kind) {
      const streak = streaks.get(kind);
      const last = streak?.failures[streak.limit - 1];
      if (fatal || !streak || !last) return fatal;
      const message = `Gave up on ${model} after ${streak.limit} failed requests in a row. ${last.message}`;
      return { ok: false, cause: "unavailable", retry: "no", message };
    },
    trip(failure) {
      fatal ??= failure;
    },
    record(kind, result) {
      if (result.ok) {
        streaks.set(kind, { limit: FAILURES_AFTER_A_SUCCESS, failures: [] });
      } else if (result.cause === "unavailable" || result.cause === "malformed") {
        const streak = streaks.get(kind) ?? { limit: FAILURES_WITHOUT_ANY_SUCCESS, failures: [] };
        streak.failures.push(result);
        streaks.set(kind, streak);
      }
    },
  };
}
