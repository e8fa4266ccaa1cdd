import { setTimeout as delay } from "node:timers/promises";
import { createFetch } from "../net/fetch.ts";
import type { ForgeOptions } from "./options.ts";

const RETRY_PAUSES_MS = [250, 1_000, 3_000];
const REQUEST_TIMEOUT_MS = 120_000;
/** What GitHub asks for when it names no time. */
const UNSTATED_LIMIT_MS = 60_000;
/** An hourly quota is not waited for: the run fails and says when to come back. */
const LONGEST_WAIT_MS = 180_000;

export function sleeperFor({ sleep, signal }: ForgeOptions): (ms: number) => Promise<void> {
  return sleep ?? ((ms) => delay(ms, undefined, { signal }));
}

/**
 * A `fetch` that waits out short rate limits, and reads each body whole so that one cut off midway is a failure.
 * A rate-limited request had no effect, so any may be sent again; after other failures only a `repeatable` one is.
 */
export function createRetryingFetch(options: ForgeOptions, { repeatable }: { repeatable: boolean }): typeof fetch {
  const send = createFetch(options.env);
  const sleep = sleeperFor(options);

  const attempt: typeof fetch = async (input, init) => {
    const timeout = AbortSignal.timeout(REQUEST_TIMEOUT_MS);
    const signal = options.signal ? AbortSignal.any([options.signal, timeout]) : timeout;
    // Followed as a GET, a redirected write would look done.
    const response = await send(input, { ...init, signal, redirect: repeatable ? "follow" : "manual" });
    const body = await response.arrayBuffer();
    return new Response(body.byteLength > 0 ? body : null, { status: response.status, headers: response.headers });
  };

  return async (input, init) => {
    for (const pauseMs of RETRY_PAUSES_MS) {
      const response = await attempt(input, init).catch((error: unknown) => {
        if (!repeatable || options.signal?.aborted) throw error;
      });
      const waitMs = response && (await rateLimitWaitMs(response));
      const failed = !response || response.status === 408 || response.status >= 500;
      if (response && (waitMs === undefined ? !(failed && repeatable) : waitMs > LONGEST_WAIT_MS)) return response;
      await sleep(Math.max(waitMs ?? 0, pauseMs));
    }
    return attempt(input, init);
  };
}

async function rateLimitWaitMs(response: Response): Promise<number | undefined> {
  if (![403, 422, 429].includes(response.status)) return undefined;
  return limitedForMs(response.status, Object.fromEntries(response.headers), await response.clone().text());
}

/** How long the forge wants to be left alone; undefined if this refusal is not a rate limit. */
export function limitedForMs(status: number, headers: Record<string, unknown>, text: string): number | undefined {
  // GitHub has a second limit on creating content, and reports it as a failed validation.
  const isSpam = status === 422 && /"abuse"|too quickly|spammed/i.test(text);
  if (status !== 403 && status !== 429 && !isSpam) return undefined;
  const retryAfter = headers["retry-after"];
  if (typeof retryAfter === "string") {
    const waitMs = /^[\d.]+$/.test(retryAfter) ? Number(retryAfter) * 1000 : Date.parse(retryAfter) - Date.now();
    if (!Number.isNaN(waitMs)) return Math.max(0, waitMs);
  }
  const resetMs = Number(headers["x-ratelimit-reset"] ?? headers["ratelimit-reset"]) * 1000;
  const remaining = headers["x-ratelimit-remaining"] ?? headers["ratelimit-remaining"];
  if (remaining === "0" && resetMs > 0) return Math.max(0, resetMs - Date.now());
  return status === 429 || isSpam || /rate limit/i.test(text) ? UNSTATED_LIMIT_MS : undefined;
}
