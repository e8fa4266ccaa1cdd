import { overlaps, type Finding } from "../core/finding.ts";
import type { ThreadState } from "./stored-format.ts";

export interface FindingAtCommit {
  finding: Finding;
  head: string;
}

/** Runs that overlap cannot show each other's findings to the verifier. For them, lines and category must do. */
export function looksAlike(a: FindingAtCommit, b: FindingAtCommit): boolean {
  if (a.finding.path !== b.finding.path || a.finding.category !== b.finding.category) return false;
  return a.head === b.head ? overlaps(a.finding, b.finding) : a.finding.snippet === b.finding.snippet;
}

/** Whether a comment repeats an earlier one of which its run knew nothing. */
export function isDouble(later: ThreadState, earlier: ThreadState): boolean {
  if (later.finding.id === earlier.finding.id) return true;
  if (!looksAlike(later, earlier)) return false;
  if (later.distinctFrom.includes(earlier.finding.id) || earlier.distinctFrom.includes(later.finding.id)) return false;
  // Where a line holds several bugs, the place does not tell which of them this is.
  return later.distinctFrom.length === 0 || later.finding.title === earlier.finding.title;
}
