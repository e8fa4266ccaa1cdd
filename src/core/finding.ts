import type { Side } from "./change.ts";

/** Worst first. */
export const SEVERITIES = ["critical", "high", "medium", "low", "info"] as const;
export type Severity = (typeof SEVERITIES)[number];

export const ADVISORY_CATEGORIES = ["style", "maintainability", "docs", "test"] as const;
export const CATEGORIES = [
  "correctness",
  "security",
  "performance",
  "concurrency",
  "error-handling",
  "resource-leak",
  "api-misuse",
  "data-loss",
  ...ADVISORY_CATEGORIES,
] as const;
export type Category = (typeof CATEGORIES)[number];

/** The one fault that a branch's history keeps after its files are mended. */
export const SECRET_RULE = "security/added-secret";

export interface Place {
  path: string;
  side: Side;
  startLine: number;
  endLine: number;
}

/** Real lines of the repository, checked by code. */
export interface Evidence {
  path: string;
  startLine: number;
  endLine: number;
  snippet: string;
  /** `LEFT` when the lines are from before the change. */
  side?: Side;
}

/** Another account of the same bug, which was merged into a finding. */
export interface Symptom {
  title: string;
  message: string;
  path: string;
  startLine: number;
}

export interface TestFile {
  path: string;
  content: string;
}

/** So that a test fits in a comment, beside the copy that is stored there. */
export const MAX_TEST_LENGTH = 8000;

/** What came of running a test that a model wrote for a finding. Its texts are masked. */
export interface Reproduction {
  /** `reproduced`: it fails with the symptom, and the control passes. `not-reproduced`: it passes. */
  status: "reproduced" | "not-reproduced" | "inconclusive";
  test: TestFile | null;
  /** The lines of the run that matter. */
  output: string;
  symptom?: string;
  /** Where it passes: before the change, with the suggestion, or with a fix that the model wrote. */
  control?: "base" | "suggestion" | "fix";
  /** Absent if no suggestion was tried. */
  suggestionPasses?: boolean;
  /** Why it is not settled. */
  cause?: string;
}

export interface Finding extends Place {
  id: string;
  origin: "model" | "check";
  /** `standing`: found by an earlier review, and not fixed since. */
  state: "new" | "standing";
  /** `category/rule`. */
  ruleId: string;
  title: string;
  message: string;
  severity: Severity;
  category: Category;
  confidence: number;
  /** Replaces exactly `startLine` to `endLine`; the empty string deletes them. */
  suggestion: string | null;
  evidence: Evidence[];
  /** The lines `startLine` to `endLine`, with secrets masked. */
  snippet: string;
  /** Whether one hunk of the diff shows all of those lines. Forges take inline comments only there. */
  inDiff: boolean;
  /**
   * `latent`: the flaw is real but no harm was shown. `unsettled`: it rests on a fact outside the repository.
   * `unchecked`: verification was switched off.
   */
  proof: "confirmed" | "latent" | "unsettled" | "unchecked";
  /** That a maintainer would want it fixed before merging, from 0 to 1. Null if it was not ranked. */
  likelihood: number | null;
  symptoms?: Symptom[];
  reproduction?: Reproduction;
  /** If it has a suggestion and its file holds the same lines several times: which of them, from 0. */
  copy?: { index: number; count: number };
  /** A few bits of a masked secret's hash: enough to tell two apart, and too few to give one away. */
  digest?: string;
}

/** A finding that passed, with the verifier's word on the findings near it. */
export interface VerifiedFinding {
  finding: Finding;
  sameAs?: string | null;
  differentFrom?: string[];
}

export type DropReason =
  | "malformed"
  | "unlocated"
  | "ungrounded"
  | "unverified"
  | "duplicate"
  | "below-threshold"
  | "advisory"
  | "learned"
  | "dismissed"
  | "minor"
  | "over-cap";

/** A candidate that is not reported in full, with all of its fields that are known. */
export interface Dropped extends Partial<Finding> {
  title: string;
  reason: DropReason;
  detail: string;
  /** The id of the finding that this one repeats. */
  sameAs?: string;
  /** It may be a real fault, and nobody has decided: the review is not finished. */
  undecided?: true;
}

export type Verdict = VerifiedFinding | Dropped;

export function isAtLeast(severity: Severity, floor: Severity): boolean {
  return SEVERITIES.indexOf(severity) <= SEVERITIES.indexOf(floor);
}

/** Sorts by severity, then likelihood, then confidence; place breaks ties so that the order repeats. */
export function byImportance(a: Finding, b: Finding): number {
  return (
    SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity) ||
    (b.likelihood ?? 1) - (a.likelihood ?? 1) ||
    b.confidence - a.confidence ||
    (a.path < b.path ? -1 : Number(a.path > b.path)) ||
    a.startLine - b.startLine
  );
}

export function overlaps(a: Place, b: Place, slackLines = 0): boolean {
  return (
    a.path === b.path &&
    a.side === b.side &&
    a.startLine <= b.endLine + slackLines &&
    b.startLine <= a.endLine + slackLines
  );
}

/** These get no comment, but they are whole and proven: they count for the gate, and reports list them. */
export function isListed(dropped: Dropped): dropped is Dropped & Finding {
  return dropped.reason === "over-cap" || dropped.reason === "minor";
}

export function placeOf({ path, side = "RIGHT", startLine, endLine }: Evidence): Place {
  return { path, side, startLine, endLine };
}
