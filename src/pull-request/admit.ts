import { limitOf } from "../settings/settings.ts";
import { byImportance, isAtLeast } from "../core/finding.ts";
import { asHidden, type Policy } from "./hidden.ts";
import type { Entry } from "./state.ts";

/** The findings that count, worst first. A later learning or setting also silences those already made. */
export function standingOf(entries: Entry[], policy: Policy): Entry[] {
  return entries
    .filter(({ status, finding }) => status === "open" && !asHidden(finding, policy))
    .sort((a, b) => byImportance(a.finding, b.finding));
}

export interface Admission {
  entries: Entry[];
  /** Those of `entries` that get a comment now. */
  admitted: Entry[];
}

/**
 * Applies the cap. A run adds at most `maxFindings` comments, and while that many are open only serious ones.
 * What was held back once waits for a free place, so that a rerun stays silent.
 */
export function admit(entries: Entry[], head: string, policy: Policy): Admission {
  const { minSeverityToComment } = policy.settings;
  const maxFindings = limitOf(policy.settings, "maxFindings");
  const standing = standingOf(entries, policy);
  const openComments = standing.filter(({ comment }) => comment === "posted").length;
  const decided = new Map<Entry, Entry>();
  const admitted: Entry[] = [];

  for (const entry of standing) {
    const { finding, comment, doubtful } = entry;
    if (comment === "posted" || comment === "refused" || doubtful || entry.head !== head) continue;
    if (!finding.inDiff || !isAtLeast(finding.severity, minSeverityToComment)) continue;
    const isUrgent = comment === "due" && isAtLeast(finding.severity, "high");
    const hasRoom = admitted.length + (isUrgent ? 0 : openComments) < maxFindings;
    const next: Entry = { ...entry, comment: hasRoom ? "due" : "held" };
    decided.set(entry, next);
    if (hasRoom) admitted.push(next);
  }
  return { entries: entries.map((entry) => decided.get(entry) ?? entry), admitted };
}
