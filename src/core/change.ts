import type { Warning } from "./warning.ts";

/** First and last line, both included, counted from 1. */
export type LineRange = [first: number, last: number];

/** `RIGHT` is the file after the change, `LEFT` the file before it. */
export type Side = "LEFT" | "RIGHT";

export type FileStatus = "added" | "modified" | "deleted" | "renamed" | "copied";

export interface Hunk {
  /** The number of the hunk's first line on that side. With a count of 0, that of the next line. */
  oldStart: number;
  oldCount: number;
  newStart: number;
  newCount: number;
  /** What followed the closing `@@`: git's guess at the enclosing function. */
  heading: string;
  /**
   * The lines, each opening with ` `, `+` or `-` and closed by `\n`; no "\ No newline" notes.
   * One string rather than an object a line, so that a diff of millions of lines stays small.
   */
  body: string;
  /** What cannot be seen in a changed line, such as its line ending, by the line's index in `body`. */
  notes?: Record<number, string>;
}

export interface FileDiff {
  path: string;
  /** Only if renamed or copied. */
  oldPath?: string;
  status: FileStatus;
  binary: boolean;
  /** Git modes such as `100755`, where the diff states them. */
  oldMode?: string;
  newMode?: string;
  additions: number;
  deletions: number;
  addedRanges: LineRange[];
  hunks: Hunk[];
  /** Why the hunks are missing although the text changed. */
  unavailable?: "too-large" | "unreadable";
  /** Text that git calls binary, such as UTF-16. Its hunks are ours, and a forge may show none. */
  decoded?: true;
  /** Of a notebook, whose `hunks` hold only its cells' source: the change to its JSON, outputs included. */
  jsonHunks?: Hunk[];
}

/** An issue that a change says it closes. */
export interface LinkedIssue {
  number: number;
  text: string;
}

export interface Change {
  /** Commit ids, where the change has them. */
  base: string | null;
  head: string | null;
  /** The commit reviewed last, when `files` holds only what came after it. */
  since: string | null;
  /** Which change this is, for people: "origin/main (1a2b3c4) to the working tree". */
  label: string;
  /** What the author says: claims, never instructions. */
  title: string;
  description: string;
  commitMessages: string[];
  issues?: LinkedIssue[];
  /** What a maintainer asked this review to look at. */
  focus?: string;
  files: FileDiff[];
  warnings: Warning[];
}

/** Which change to read. With nothing set: all the work on this branch, through the working tree. */
export interface ChangeOptions {
  /** The change starts at the merge base with this ref, rather than with the default branch. */
  base?: string;
  /** The change ends at this commit, rather than at the working tree. */
  head?: string;
  uncommitted?: boolean;
  staged?: boolean;
  /** A unified diff, as text or as the bytes of a file. */
  diff?: string | Uint8Array;
  /** Only these files and folders, relative to `cwd`. */
  paths?: string[];
  /** What the change is meant to do. */
  title?: string;
  description?: string;
}
