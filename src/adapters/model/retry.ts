import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { addUsage } from "../../core/usage.ts";
import { failure, INTERRUPTED, type CallFailure } from "./endpoint.ts";
import { NO_BILL, type Billed } from "./meter.ts";

const DEFAULT_MAX_CALLS = 3;
const FIRST_WAIT_MS = 500;
const MAX_WAIT_MS = 120_000;
/** Calls that only teach us what the endpoint accepts cost nothing and happen once a run, so they are counted apart. */
const MAX_ADAPTATIONS = 6;

/** Unless the user chose a number: few calls at once until the endpoint has answered one, then many. */
const FIRST_CONCURRENCY = 3;
const FULL_CONCURRENCY = 16;

/** Two requests may fail for reasons of their own, so the third is the first that says something about the model. */
const FAILURES_WITHOUT_ANY_SUCCESS = 3;
const FAILURES_AFTER_A_SUCCESS = 6;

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

export function createRetrier(concurrency: number | undefined): Retrier {
  // A task keeps its place between its calls, so the breaker hears of a failing endpoint before the queue has called it.
  const tasks = pLimit(concurrency ?? FIRST_CONCURRENCY);
  // Halved when the endpoint throttles, and raised by one for each round of calls that it answers.
  const calls = pLimit(tasks.concurrency);
  const breaker = createBreaker();
  let [answers, wasThrottled] = [0, false];

  /** `excused`: the call was throttled among others, and might have passed alone. */
  async function send<T>(task: Task<T>): Promise<Billed<T> & { excused?: boolean }> {
    const refusal = task.signal?.aborted ? INTERRUPTED : breaker.refusal(task);
    if (refusal) return { ...refusal, retry: "no", ...NO_BILL };
    const [limit, inFlight] = [calls.concurrency, calls.activeCount];
    const result = await task.call();
    if (result.ok) {
      tasks.concurrency = concurrency ?? FULL_CONCURRENCY;
      const mayGrow = ++answers % calls.concurrency === 0 && calls.concurrency < tasks.concurrency;
      calls.concurrency = wasThrottled ? calls.concurrency + Number(mayGrow) : tasks.concurrency;
    }
    if (result.ok || !result.throttled) return result;
    const crowd = Math.min(limit, Math.max(inFlight, calls.activeCount));
    calls.concurrency = Math.min(calls.concurrency, Math.max(1, Math.floor(crowd / 2)));
    wasThrottled = true;
    return { ...result, excused: crowd > 1 && answers > 0 };
  }

  async function run<T>(task: Task<T>): Promise<Billed<T>> {
    const { maxCalls = DEFAULT_MAX_CALLS, signal } = task;
    let [failures, adaptations, bill] = [0, 0, NO_BILL];

    /** Undefined after a wait, when another call is due. The wait holds its place, which eases a rate limit. */
    async function attempt(): Promise<Billed<T> | undefined> {
      const result = await send(task);
      bill = { usage: addUsage(bill.usage, result.usage), elapsedMs: bill.elapsedMs + result.elapsedMs };
      if (result.ok) return result;
      if (result.retry === "now" && ++adaptations <= MAX_ADAPTATIONS) return undefined;
      const waitMs = result.excused || ++failures < maxCalls ? waitAfter(result, failures) : undefined;
      if (waitMs === undefined) return result;
      if (waitMs > 0) await sleep(waitMs, undefined, { signal }).catch(() => {});
      return undefined;
    }

    let result: Billed<T> | undefined;
    while (!result) result = await calls(attempt);
    breaker.record(task, result);
    return { ...result, ...bill };
  }

  return (task) => tasks(() => run(task));
}

/** Undefined when another call is pointless, as it is before the end of a wait too long to sit out. */
function waitAfter({ retry, retryAfterMs }: CallFailure, failures: number): number | undefined {
  if (retry !== "later") return undefined;
  if (retryAfterMs !== undefined) return retryAfterMs <= MAX_WAIT_MS ? retryAfterMs : undefined;
  // The random part keeps calls that failed together from returning together.
  return Math.min(FIRST_WAIT_MS * 3 ** (failures - 1) * (0.75 + Math.random() / 2), MAX_WAIT_MS);
}

/** Decides when a run gives up on a model. */
interface Breaker {
  /** Why no further call of this kind is made, if none is. */
  refusal(task: Task<unknown>): CallFailure | undefined;
  /** The end of a request, after all its retries. */
  record(task: Task<unknown>, result: { ok: true } | CallFailure): void;
}

/** Streaks are kept by kind of request: a model that cannot write verdicts may still be finding bugs. */
function createBreaker(): Breaker {
  const fatal = new Map<string, CallFailure>();
  const streaks = new Map<string, { limit: number; failures: CallFailure[] }>();

  return {
    refusal({ model, kind }) {
      const streak = streaks.get(`${kind} ${model}`);
      const last = streak?.failures[streak.limit - 1];
      if (fatal.has(model) || !streak || !last) return fatal.get(model);
      const message = `Gave up on ${model} after ${streak.limit} failed requests in a row. ${last.message}`;
      return failure("unavailable", "no", message);
    },
    record({ model, kind }, result) {
      const key = `${kind} ${model}`;
      if (result.ok || result.answered) {
        streaks.set(key, { limit: FAILURES_AFTER_A_SUCCESS, failures: [] });
      } else if (result.retry === "never" || result.quotaSpent) {
        fatal.set(model, result);
      } else if (result.cause === "unavailable" || result.cause === "malformed") {
        const streak = streaks.get(key) ?? { limit: FAILURES_WITHOUT_ANY_SUCCESS, failures: [] };
        streak.failures.push(result);
        streaks.set(key, streak);
      }
    },
  };
}
