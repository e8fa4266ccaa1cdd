import type { Finding } from "../core/finding.ts";
import type { RecordedRun } from "../pull-request/job.ts";
import type { Checkpoint } from "../pull-request/stored-format.ts";

export interface FindingEvent extends Pick<Finding, "severity" | "category"> {
  event: "posted" | "fixed" | "dismissed" | "withdrawn" | "merged-open";
}

/** What one run added to the counts of `reticle stats`. */
export function eventsOf({ before, after, isMerge }: RecordedRun): FindingEvent[] {
  const known = eventsSoFar(before, false);
  return [...eventsSoFar(after, isMerge)].flatMap(([key, event]) => (known.has(key) ? [] : event));
}

function eventsSoFar(checkpoint: Checkpoint | undefined, isMerged: boolean): Map<string, FindingEvent> {
  const events = new Map<string, FindingEvent>();
  for (const { finding, comment, status, closure } of checkpoint?.findings ?? []) {
    const { id, severity, category } = finding;
    const add = (event: FindingEvent["event"]): void =>
      void events.set(`${id} ${event}`, { event, severity, category });
    if (comment !== "posted") continue;
    add("posted");
    if (status !== "open") add(closure?.status === "refuted" ? "withdrawn" : status);
    else if (isMerged) add("merged-open");
  }
  return events;
}
