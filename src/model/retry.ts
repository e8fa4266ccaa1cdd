import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { addUsage } from "../core/usage.ts";
import { createBreaker, type Breaker } from "./breaker.ts";
import type { CallFailure } from "./endpoint.ts";
import { INTERRUPTED } from "./failure.ts";
import { NO_BILL, type Billed } from "./meter.ts";

const DEFAULT_MAX_CALLS = 3;
const FIRST_WAIT_MS = 500;
const MAX_WAIT_MS = 120_000;

/** Calls that only teach us what the endpoint accepts cost nothing and happen once a run, so they are counted apart. */
const MAX_ADAPTATIONS = 4;

export interface Task<T> {
  model: string;
  /** The name of the reply's format. */
  kind: string;
  maxCalls?: number;
  signal: AbortSignal | undefined;
  call(): Promise<Billed<T>>;
}

/** Runs a task to its end. The bill covers all of its calls. */
export type Retrier = <T>(task: Task<T>) => Promise<Billed<T>>;

/** At most `concurrency` calls are in flight; a task that waits to try again holds no place. */
export function createRetrier(concurrency: number): Retrier {
  const inTurn = pLimit(concurrency);
  const breakers = new Map<string, Breaker>();

  return async <T>(task: Task<T>) => {
    const breaker = breakers.get(task.model) ?? createBreaker(task.model);
    breakers.set(task.model, breaker);
    const tries = { calls: 0, adaptations: 0 };
    let bill = NO_BILL;

    for (;;) {
      const { result, waitMs } = await inTurn(() => callOnce(task, breaker, tries));
      bill = { usage: addUsage(bill.usage, result.usage), elapsedMs: bill.elapsedMs + result.elapsedMs };
      if (waitMs === undefined) return { ...result, ...bill };
      if (waitMs > 0) await sleep(waitMs, undefined, { signal: task.signal }).catch(() => {});
    }
  };
}

interface Tries {
  calls: number;
  adaptations: number;
}

/** The breaker is read and told inside the turn, so that the next call in the queue already knows. */
async function callOnce<T>(
  task: Task<T>,
  breaker: Breaker,
  tries: Tries,
): Promise<{ result: Billed<T>; waitMs?: number }> {
  const refusal = task.signal?.aborted ? INTERRUPTED : breaker.refusal(task.kind);
  if (refusal) return { result: { ...refusal, ...NO_BILL } };

  const result = await task.call();
  if (!result.ok) {
    if (result.retry === "never") breaker.trip(result);
    if (result.retry === "now" && ++tries.adaptations <= MAX_ADAPTATIONS) return { result, waitMs: 0 };
    const waitMs = ++tries.calls < (task.maxCalls ?? DEFAULT_MAX_CALLS) ? waitAfter(result, tries.calls) : undefined;
    if (waitMs !== undefined) return { result, waitMs };
  }
  breaker.record(task.kind, result);
  return { result };
}

/** Undefined when another call is pointless, as it is before the end of a wait too long to sit out. */
function waitAfter({ retry, retryAfterMs }: CallFailure, calls: number): number | undefined {
  if (retry !== "later") return undefined;
  if (retryAfterMs !== undefined) return retryAfterMs <= MAX_WAIT_MS ? retryAfterMs : undefined;
  // The random part keeps calls that failed together from returning together.
  return Math.min(FIRST_WAIT_MS * 3 ** (calls - 1) * (0.75 + Math.random() / 2), MAX_WAIT_MS);
}
