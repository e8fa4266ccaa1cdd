import {
  byImportance,
  isAtLeast,
  overlaps,
  placeOf,
  type Dropped,
  type EarlierFinding,
  type Finding,
} from "../core/finding.ts";
import type { VerifiedFinding } from "../core/finding.ts";

/** Two comments on one place that share this much of their vocabulary say the same thing. */
const SAME_WORDING_SHARE = 0.6;

export function byConfidence(a: Finding, b: Finding): number {
  return b.confidence - a.confidence || byImportance(a, b);
}

/** Worth asking the verifier about: they share lines, or one cites the other's. */
export function mayBeSameBug(a: Finding, b: Finding): boolean {
  const cites = (from: Finding, to: Finding): boolean => from.evidence.some((item) => overlaps(placeOf(item), to));
  return overlaps(a, b) || cites(a, b) || cites(b, a);
}

/**
 * Keeps the most confident of each bug. But a copy that the gates would stop, or a latent one, never displaces a better.
 * One that shows the harm of an earlier latent finding is kept as that finding: `standing`, and with its id.
 */
export function removeDuplicates(
  upheld: VerifiedFinding[],
  earlier: EarlierFinding[],
  passesGates: (finding: Finding) => boolean,
): { kept: Finding[]; dropped: Dropped[] } {
  const weakness = ({ finding }: VerifiedFinding): number =>
    passesGates(finding) ? Number(finding.proof === "latent") : 2;
  const kept: VerifiedFinding[] = [];
  const unproven = new Set<VerifiedFinding | EarlierFinding>(
    earlier.filter(({ finding, dismissed }) => finding.proof === "latent" && !dismissed),
  );
  const proven: Finding[] = [];
  const dropped: Dropped[] = [];
  /** For each dropped id, the finding that stands for it, so that a copy of a copy is known too. */
  const originals = new Map<string, VerifiedFinding | EarlierFinding>();

  for (const entry of upheld.toSorted((a, b) => weakness(a) - weakness(b) || byConfidence(a.finding, b.finding))) {
    const original =
      earlier.find(({ finding }) => entry.sameAs === finding.id) ??
      earlier.find(({ finding }) => repeatsEarlier(entry, finding)) ??
      kept.find((other) => isSameBug(entry, other)) ??
      originals.get(entry.sameAs ?? "");
    if (!original) {
      kept.push(entry);
      continue;
    }
    const { finding } = entry;
    originals.set(finding.id, original);
    if (finding.proof === "confirmed" && passesGates(finding) && unproven.delete(original)) {
      proven.push({ ...finding, id: original.finding.id, state: "standing" });
    } else {
      dropped.push(dropAsRepeat(finding, original));
    }
  }
  return { kept: [...proven, ...kept.map(({ finding }) => finding)], dropped };
}

export function dropAsRepeat(finding: Finding, original: { finding: Finding; dismissed?: boolean }): Dropped {
  const { id, title } = original.finding;
  return original.dismissed
    ? { ...finding, reason: "dismissed", detail: `It repeats "${title}", which was dismissed.`, sameAs: id }
    : { ...finding, reason: "duplicate", detail: `It repeats "${title}".`, sameAs: id };
}

/** Between pushes the model rewords freely, so without the verifier's word the lines and the category decide. */
function repeatsEarlier(entry: VerifiedFinding, earlier: Finding): boolean {
  const { finding, differentFrom = [] } = entry;
  if (differentFrom.includes(earlier.id) || !overlaps(finding, earlier)) return false;
  if (finding.origin === "check" && earlier.origin === "check") return finding.ruleId === earlier.ruleId;
  if (sharesWording(finding, earlier)) return true;
  // That is a guess, and a guess must not hide something worse under another rule: the gate would miss it.
  const isWorse = earlier.proof !== "latent" && !isAtLeast(earlier.severity, finding.severity);
  return finding.category === earlier.category && (finding.ruleId === earlier.ruleId || !isWorse);
}

function isSameBug(a: VerifiedFinding, b: VerifiedFinding): boolean {
  if (a.sameAs === b.finding.id || b.sameAs === a.finding.id) return true;
  if (a.differentFrom?.includes(b.finding.id) || b.differentFrom?.includes(a.finding.id)) return false;
  if (!overlaps(a.finding, b.finding)) return false;
  const hasRule = !a.finding.ruleId.endsWith("/general");
  return (hasRule && a.finding.ruleId === b.finding.ruleId) || sharesWording(a.finding, b.finding);
}

function sharesWording(a: Finding, b: Finding): boolean {
  const share = (first: string, second: string): number => {
    const [x, y] = [vocabulary(first), vocabulary(second)];
    return (2 * [...x].filter((word) => y.has(word)).length) / (x.size + y.size);
  };
  // Both count, so that neither a stock title nor a stock piece of advice makes two bugs one.
  return (share(a.title, b.title) + share(a.message, b.message)) / 2 >= SAME_WORDING_SHARE;
}

function vocabulary(text: string): Set<string> {
  return new Set(text.toLowerCase().match(/[\p{L}\d_]{3,}/gu));
}
