import { isAtLeast, overlaps, placeOf, type Finding, type VerifiedFinding } from "../core/finding.ts";

/** Two comments on one place that share this much of their vocabulary say the same thing. */
const SAME_WORDING_SHARE = 0.6;
/** Lines drift between versions, so a finding counts as near within this many. */
const NEARBY_LINES = 3;

/** A finding, the version whose lines it names, and what is known of how it relates to others. */
export interface FindingAtCommit extends VerifiedFinding {
  head: string;
}

/**
 * Whether `later` repeats `earlier`. The verifier's word decides where there is one. A model that lists two things in one
 * reading means two things, but between readings it rewords freely, so there the lines and the category are enough.
 */
export function sameBug(
  later: FindingAtCommit,
  earlier: FindingAtCommit,
  from: "one reading" | "two readings",
): boolean {
  const [a, b] = [later.finding, earlier.finding];
  if (later.sameAs === b.id || earlier.sameAs === a.id) return true;
  if (later.differentFrom?.includes(b.id) || earlier.differentFrom?.includes(a.id)) return false;
  if (!samePlace(later, earlier)) return false;
  if (a.origin === "check" && b.origin === "check") return a.ruleId === b.ruleId;
  if (sharesWording(a, b) || (a.ruleId === b.ruleId && !a.ruleId.endsWith("/general"))) return true;
  if (from === "one reading" || a.origin === "check" || a.category !== b.category) return false;
  // That is a guess, and a worse finding deserves a comment of its own, unless it shows the harm of a latent one.
  return b.proof === "latent" || !isWorse(a, b);
}

export function samePlace(a: FindingAtCommit, b: FindingAtCommit): boolean {
  if (a.head === b.head) return overlaps(a.finding, b.finding);
  return a.finding.path === b.finding.path && a.finding.snippet === b.finding.snippet;
}

/** Masking makes two secrets look the same. A record of the first release has no digest. */
export function sameText(a: Finding, b: Finding): boolean {
  return a.snippet.trim() === b.snippet.trim() && (!a.digest || !b.digest || a.digest === b.digest);
}

/** Worth asking the verifier about: they are near each other, or one cites the other's lines. */
export function mayBeSameBug(a: Finding, b: Finding): boolean {
  const cites = (from: Finding, to: Finding): boolean => from.evidence.some((item) => overlaps(placeOf(item), to));
  return overlaps(a, b, NEARBY_LINES) || cites(a, b) || cites(b, a);
}

export function isWorse(finding: Finding, than: Finding): boolean {
  return !isAtLeast(than.severity, finding.severity);
}

const PROOF_STRENGTH: Record<Finding["proof"], number> = { unchecked: 0, latent: 1, unsettled: 1, confirmed: 2 };

export function isBetterProven(finding: Finding, than: Finding): boolean {
  return PROOF_STRENGTH[finding.proof] > PROOF_STRENGTH[than.proof];
}

type Words = Pick<Finding, "title" | "message">;

export function sharesWording(a: Words, b: Words): boolean {
  const share = (first: string, second: string): number => {
    const [x, y] = [vocabulary(first), vocabulary(second)];
    return first === second ? 1 : (2 * [...x].filter((word) => y.has(word)).length) / (x.size + y.size);
  };
  // Both count, so that neither a stock title nor a stock piece of advice makes two bugs one.
  return (share(a.title, b.title) + share(a.message, b.message)) / 2 >= SAME_WORDING_SHARE;
}

function vocabulary(text: string): Set<string> {
  return new Set(text.toLowerCase().match(/[\p{L}\d_]{3,}/gu));
}
