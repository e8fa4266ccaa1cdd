import { looksAlike } from "./doubles.ts";
import type { Entry, PullRequestState } from "./state.ts";
import { isBetterProven } from "./proof.ts";

/** This run's findings, joined with what people and other runs did while it worked. */
export function mergeEntries(ours: Entry[], ledger: PullRequestState): Entry[] {
  const theirs = new Map(ledger.entries.map((entry) => [entry.finding.id, entry]));
  const fixedIds = new Set(ledger.checkpoint?.fixed);
  const updated = ours.map((entry) => update(entry, theirs.get(entry.finding.id), fixedIds));
  for (const { finding } of ours) theirs.delete(finding.id);
  return withoutTwins(updated, [...theirs.values()]);
}

function update(ours: Entry, theirs: Entry | undefined, fixedIds: Set<string>): Entry {
  const status = ours.status === "fixed" || fixedIds.has(ours.finding.id) ? "fixed" : (theirs ?? ours).status;
  if (!theirs) return { ...ours, status, thread: undefined };
  const isTheirsToSay = theirs.comment === "posted" || (ours.finding.state === "new" && ours.comment === "due");
  const { thread, dismissedElsewhere } = theirs;
  const isProvenByThem = isBetterProven(theirs.finding, ours.finding);
  const account = isProvenByThem ? theirs : ours;
  return { ...account, status, thread, dismissedElsewhere, comment: isTheirsToSay ? theirs.comment : ours.comment };
}

/** Where both runs found a bug, one account of it stays: that with a comment, else theirs. Each pairs off once. */
function withoutTwins(ours: Entry[], arrivals: Entry[]): Entry[] {
  const unpaired = new Set(arrivals.filter(({ status }) => status !== "fixed"));
  const unmatched = new Set(ours.filter(({ finding }) => finding.state === "new"));
  const redundant = new Set<Entry>();

  const sameTitle = (a: Entry, b: Entry): boolean => looksAlike(a, b) && a.finding.title === b.finding.title;
  for (const isTwin of [sameTitle, looksAlike]) {
    for (const entry of unmatched) {
      const twin = [...unpaired].find((other) => isTwin(entry, other) && !(entry.thread && other.thread));
      if (!twin) continue;
      unpaired.delete(twin);
      unmatched.delete(entry);
      redundant.add(entry.thread ? twin : entry);
    }
  }
  return [...ours, ...arrivals].filter((entry) => !redundant.has(entry));
}
