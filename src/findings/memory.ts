import { byImportance, type Evidence, type Finding } from "../core/finding.ts";
import type { ClosedFinding, ModelsUsed, Unread } from "../core/report.ts";
import { clip } from "../core/text.ts";
import type { Warning } from "../core/warning.ts";

/** What reviews of one change have found and read. A pull request keeps it in comments, a working tree in a file. */
export interface Memory {
  findings: Tracked[];
  /** Of fixed findings whose text is no longer kept. A bug that comes back must not get one of them. */
  retiredIds: string[];
  lastReview: LastReview | undefined;
}

export const EMPTY_MEMORY: Readonly<Memory> = { findings: [], retiredIds: [], lastReview: undefined };

export interface Tracked {
  finding: Finding;
  /** The version whose lines the finding names: a commit, or a hash that stands for a working tree. */
  head: string;
  /** The version at which it was last shown to be true. */
  provenAt: string;
  /** Its code may have changed, and no verdict has come since. */
  needsRecheck: boolean;
  /** A hash of the files that it rests on, where no history can tell whether they changed. */
  filesHash?: string;
  /** There too, the few lines above it, by which its place is found once its own lines are rewritten. */
  linesAbove?: string;
  /** `posted`: it has a comment, and so keeps its place under the cap. `held`: it has waited for a place before. */
  placement?: "posted" | "held";
  /** Where reviews of one branch choose different changes: the change that it was found in. */
  foundIn?: FoundIn;
  /** Hashes of the repository's own facts that the ranking saw when it found it minor. */
  rankedWith?: string[];
  /** Absent while it is open. */
  closure?: Closure;
}

export interface FoundIn {
  base: string | null;
  /** A hash of the base's version of the files that the finding rests on. */
  baseHash: string;
  staged: boolean;
}

export interface Closure {
  status: "fixed" | "refuted" | "dismissed";
  /** A person's name, or `reticle`. */
  by: string;
  reason: string;
  /** Dismissed in a way that may also mean "I have fixed it", so a recheck still has a say. */
  mayBeFixed?: true;
}

/** For a finding of which no more is on record. */
export const FIXED = { status: "fixed", by: "reticle", reason: "" } as const;

export interface LastReview {
  head: string;
  base: string | null;
  /** The version reviewed before, if only what came after it was read. */
  since: string | null;
  /** A hash of the settings that decide what is read and kept. */
  settingsHash: string;
  /** By a folder's key, a hash of its own settings file. */
  folders?: Record<string, string>;
  /** Files to read again. One without `unread` was read, but not all that was found in it is settled. */
  pending: { path: string; unread?: Unread }[];
  /** Keys of the files that were excluded, and so never read. */
  excluded: string[];
  /** A hash for each candidate that a learning hid, and for each of the repository's own learnings that hid one. */
  suppressed: string[];
  suppressedBy: string[];
  /** Which learning hid what, in words. */
  hidden?: string[];
  /** What did not fit where memory is kept: `findings`, whose files are pending instead, or even the pending files. */
  overflow: "none" | "findings" | "everything";

  summary: string;
  passes: number;
  oversized: string[];
  models: ModelsUsed | null;
  warnings: Warning[];
}

export function isOpen({ closure }: Tracked): boolean {
  return closure === undefined;
}

export function hasStatus({ closure }: Tracked, ...statuses: Closure["status"][]): boolean {
  return closure !== undefined && statuses.includes(closure.status);
}

/** Closed on the evidence, which nobody can take back. */
export function isOver(tracked: Tracked): boolean {
  return hasStatus(tracked, "fixed", "refuted");
}

export function mostImportantFirst(tracked: Tracked[]): Finding[] {
  return tracked.map(({ finding }) => finding).sort(byImportance);
}

const MAX_REASON_LENGTH = 300;

/** A closure's reason, on one line. Empty if the text has no word in it but the placeholder of our own hints. */
export function asReason(text: string): string {
  const hasWords = /[\p{L}\p{N}]/u.test(text.replace(/\bREASON\b/, ""));
  return hasWords ? clip(text.replace(/\s+/g, " ").trim(), MAX_REASON_LENGTH) : "";
}

export function closeOnEvidence(tracked: Tracked, status: "fixed" | "refuted", reason: string): Tracked {
  return { ...tracked, needsRecheck: false, closure: { status, by: "reticle", reason } };
}

export function closedOf(tracked: Tracked[]): ClosedFinding[] {
  return tracked.flatMap(({ finding: { id, title, severity, path, startLine }, closure }) =>
    closure
      ? { id, title, severity, path, startLine, status: closure.status, by: closure.by, reason: closure.reason }
      : [],
  );
}

/** Refuted after an objection. It then rests on the code that refuted it, and may be found again once that changes. */
export function withdraw(tracked: Tracked, closure: Closure, proof: Evidence[]): Tracked {
  const { finding } = tracked;
  const added = proof.filter(({ snippet }) => !finding.evidence.some((item) => item.snippet === snippet));
  const needsRecheck = hasStatus(tracked, "refuted") && tracked.needsRecheck;
  return { ...tracked, finding: { ...finding, evidence: [...added, ...finding.evidence] }, needsRecheck, closure };
}

const MIN_SHORT_ID = 4;

/** The ids that a word may stand for. A shortened id is good while there is only one. */
export function matchingIds(word: string, ids: string[]): string[] {
  if (ids.includes(word)) return [word];
  return word.length < MIN_SHORT_ID ? [] : ids.filter((id) => id.startsWith(word));
}
