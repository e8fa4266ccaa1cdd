import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { addUsage } from "../../core/usage.ts";
import { createBreaker, type Breaker } from "./breaker.ts";
import type { CallFailure } from "./endpoint.ts";
import { INTERRUPTED } from "./failure.ts";
import { NO_BILL, type Billed } from "./meter.ts";

const DEFAULT_MAX_CALLS = 3;
const FIRST_WAIT_MS = 500;
const MAX_WAIT_MS = 120_000;

/** Calls that only teach us what the endpoint accepts cost nothing and happen once a run, so they are counted apart. */
const MAX_ADAPTATIONS = 4;

interface Task<T> {
  model: string;
  /** The name of the reply's format. */
  kind: string;
  maxCalls?: number;
  signal: AbortSignal | undefined;
  call(): Promise<Billed<T>>;
}

/** Runs a task to its end. The bill covers all of its calls. */
export type Retrier = <T>(task: Task<T>) => Promise<Billed<T>>;

/**
 * At most `concurrency` tasks run at once. A task keeps its place while it waits to try again, which eases a rate limit
 * and lets the breaker hear of a failing endpoint before the whole queue has called it.
 */
export function createRetrier(concurrency: number): Retrier {
  const inTurn = pLimit(concurrency);
  const breakers = new Map<string, Breaker>();
  return (task) => {
    const breaker = breakers.get(task.model) ?? createBreaker(task.model);
    breakers.set(task.model, breaker);
    return inTurn(() => runToEnd(task, breaker));
  };
}

async function runToEnd<T>(task: Task<T>, breaker: Breaker): Promise<Billed<T>> {
  const { kind, maxCalls = DEFAULT_MAX_CALLS, signal } = task;
  let [calls, adaptations] = [0, 0];
  let bill = NO_BILL;

  for (;;) {
    const refusal = signal?.aborted ? INTERRUPTED : breaker.refusal(kind);
    if (refusal) return { ...refusal, ...bill };

    const result = await task.call();
    bill = { usage: addUsage(bill.usage, result.usage), elapsedMs: bill.elapsedMs + result.elapsedMs };
    if (!result.ok && result.retry === "never") breaker.trip(result);
    if (!result.ok && result.retry === "now" && ++adaptations <= MAX_ADAPTATIONS) continue;

    const waitMs = !result.ok && ++calls < maxCalls ? waitAfter(result, calls) : undefined;
    if (waitMs === undefined) {
      breaker.record(kind, result);
      return { ...result, ...bill };
    }
    if (waitMs > 0) await sleep(waitMs, undefined, { signal }).catch(() => {});
  }
}

/** Undefined when another call is pointless, as it is before the end of a wait too long to sit out. */
function waitAfter({ retry, retryAfterMs }: CallFailure, calls: number): number | undefined {
  if (retry !== "later") return undefined;
  if (retryAfterMs !== undefined) return retryAfterMs <= MAX_WAIT_MS ? retryAfterMs : undefined;
  // The random part keeps calls that failed together from returning together.
  return Math.min(FIRST_WAIT_MS * 3 ** (calls - 1) * (0.75 + Math.random() / 2), MAX_WAIT_MS);
}
