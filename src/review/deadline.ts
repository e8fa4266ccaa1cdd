import { plural } from "../core/text.ts";

/** Finding stops this far into the time, so that what it found can still be verified. */
const FINDING_SHARE = 0.8;
const MAX_TIMER_MS = 2 ** 31 - 1;

export interface Deadline {
  /** Stops the reading of passes. */
  finding: AbortSignal;
  /** Stops everything. */
  all: AbortSignal;
  /** Why work was stopped, if it was. */
  explain(): string | undefined;
  clear(): void;
}

export function startDeadline(minutes: number | undefined, outer: AbortSignal | undefined): Deadline {
  const timers: NodeJS.Timeout[] = [];
  const after = (share: number): AbortSignal => {
    const controller = new AbortController();
    if (minutes !== undefined)
      timers.push(setTimeout(() => controller.abort(), Math.min(MAX_TIMER_MS, minutes * share * 60_000)));
    return outer ? AbortSignal.any([outer, controller.signal]) : controller.signal;
  };
  const finding = after(FINDING_SHARE);
  return {
    finding,
    all: after(1),
    explain() {
      if (outer?.aborted) return "The review was interrupted. Run it again to finish it.";
      if (!finding.aborted) return undefined;
      return `The review ran out of its ${plural(minutes ?? 0, "minute")}. Raise deadlineMinutes, or run it again.`;
    },
    clear: () => timers.forEach(clearTimeout),
  };
}
