import type { OnProgress } from "../../../core/report.ts";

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

/** About one finding, or one verdict with its reasoning. */
export const TYPICAL_REPLY_TOKENS = 250;
