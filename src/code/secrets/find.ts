import { setImmediate } from "node:timers/promises";
import { holdsMask, MASK, type Secret } from "./mask.ts";
import { findNamedValues } from "./named-values.ts";
import { findByPattern } from "./patterns.ts";
import { findPrivateKeys } from "./private-keys.ts";
import { findVendorTokens } from "./tokens.ts";

const MAX_BUSY_MS = 50;
let lastPause = 0;

/** Everything that may be a secret and is not masked yet. What is found on a line may depend on the lines above it. */
export async function findSecrets(text: string, signal?: AbortSignal): Promise<Secret[]> {
  const secrets: Secret[] = [];
  for (const find of [findPrivateKeys, findVendorTokens, findByPattern, findNamedValues]) {
    for (const found of find(text)) {
      const secret = found instanceof Promise ? await found : found;
      if (secret && !touchesMask(text, secret)) secrets.push(secret);
      if (isPauseDue()) await pause(signal);
    }
  }
  if (isPauseDue()) await pause(signal);
  return secrets;
}

function touchesMask(text: string, { start, end }: Secret): boolean {
  return holdsMask(text.slice(Math.max(0, start - 1), end)) || text.startsWith(MASK, end);
}

function isPauseDue(): boolean {
  return performance.now() - lastPause > MAX_BUSY_MS;
}

/** Awaiting a promise is not enough: Ctrl-C is heard only on a turn of the event loop. */
async function pause(signal: AbortSignal | undefined): Promise<void> {
  await setImmediate();
  lastPause = performance.now();
  signal?.throwIfAborted();
}
