import { FIXED, hasStatus, isOver, type Memory, type Tracked } from "./memory.ts";
import { takeId } from "./merge.ts";
import { isBetterProven, isWorse, sameBug } from "./same-bug.ts";

/** This run's memory, joined with what people and other runs did while it worked. */
export function joinMemory(ours: Memory, latest: Memory): Memory {
  const theirs = new Map(latest.findings.map((tracked) => [tracked.finding.id, tracked]));
  const retiredIds = [...new Set([...latest.retiredIds, ...ours.retiredIds])];
  const takenIds = new Set([...retiredIds, ...ours.findings.map(({ finding }) => finding.id)]);

  const updated = ours.findings.map((tracked): Tracked => {
    const { finding } = tracked;
    const other = theirs.get(finding.id);
    // It was closed for less than this run has shown it to be, so the worse account needs a thread of its own.
    if (other && hasStatus(other, "dismissed", "refuted") && !tracked.closure && isWorse(finding, other.finding)) {
      return {
        ...tracked,
        finding: { ...finding, id: takeId(finding.id, takenIds), state: "new" },
        placement: undefined,
      };
    }
    theirs.delete(finding.id);
    if (other) return update(tracked, other);
    return retiredIds.includes(finding.id) ? { ...tracked, closure: tracked.closure ?? FIXED } : tracked;
  });
  return { ...ours, retiredIds, findings: withoutTwins(updated, [...theirs.values()], latest) };
}

function update(ours: Tracked, theirs: Tracked): Tracked {
  const [a, b] = [ours.finding, theirs.finding];
  const knowsMore = (isBetterProven(b, a) && !isWorse(a, b)) || (isWorse(b, a) && b.proof === a.proof);
  const isTheirsToSay = theirs.placement === "posted" || (a.state === "new" && ours.placement === undefined);
  return {
    ...(knowsMore ? theirs : ours),
    closure: isOver(ours) ? ours.closure : theirs.closure,
    placement: isTheirsToSay ? theirs.placement : ours.placement,
  };
}

/** Where both runs found a bug, one account of it stays: that with a comment, else theirs. Each pairs off once. */
function withoutTwins(ours: Tracked[], arrivals: Tracked[], latest: Memory): Tracked[] {
  const unpaired = new Set(arrivals.filter((tracked) => !isOver(tracked)));
  const unmatched = new Set(ours.filter(({ finding }) => finding.state === "new"));
  const redundant = new Set<Tracked>();
  // The forge has the say: a comment that this run posted may turn out to be a double.
  const isPosted = ({ finding: { id } }: Tracked): boolean =>
    latest.findings.some(({ finding, placement }) => finding.id === id && placement === "posted");

  for (const needsSameTitle of [true, false]) {
    for (const own of unmatched) {
      const isTwin = (other: Tracked): boolean => {
        const [kept, lost] = isPosted(own) ? [own, other] : [other, own];
        if (isPosted(lost) || isWorse(lost.finding, kept.finding)) return false;
        return (!needsSameTitle || own.finding.title === other.finding.title) && sameBug(lost, kept, "two readings");
      };
      const twin = [...unpaired].find(isTwin);
      if (!twin) continue;
      unpaired.delete(twin);
      unmatched.delete(own);
      redundant.add(isPosted(own) ? twin : own);
    }
  }
  return [...ours, ...arrivals].filter((tracked) => !redundant.has(tracked));
}
