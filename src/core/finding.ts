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

export interface Finding extends Place {
  id: string;
  origin: "model" | "check";
  /** `standing`: found by an earlier review of the pull request, and not fixed since. */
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
  /** `latent`: the flaw is real but no harm was shown. `unchecked`: verification was switched off. */
  proof: "confirmed" | "latent" | "unchecked";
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
  | "over-cap";

/** A candidate that is not reported in full, with all of its fields that are known. */
export interface Dropped extends Partial<Finding> {
  title: string;
  reason: DropReason;
  detail: string;
  /** The id of the finding that this one repeats. */
  sameAs?: string;
}

/** What an earlier review of the same pull request found. A candidate that repeats it is dropped, or proves it if latent. */
export interface EarlierFinding {
  finding: Finding;
  dismissed: boolean;
}

export function isAtLeast(severity: Severity, floor: Severity): boolean {
  return SEVERITIES.indexOf(severity) <= SEVERITIES.indexOf(floor);
}

/** Sorts by severity, then confidence; place breaks ties so that the order repeats. */
export function byImportance(a: Finding, b: Finding): number {
  return (
    SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity) ||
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

/** Findings that the cap trimmed are whole and proven: they count for the gate, and reports list them. */
export function isOverCap(dropped: Dropped): dropped is Dropped & Finding {
  return dropped.reason === "over-cap";
}

export function placeOf({ path, side = "RIGHT", startLine, endLine }: Evidence): Place {
  return { path, side, startLine, endLine };
}
