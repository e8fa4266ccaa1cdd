import type { FileDiff, LineRange } from "../../core/change.ts";
import type { FileFacts, PlannedFile, ReviewedFile, Unread } from "../../core/report.ts";
import type { LeftOut } from "./pass.ts";

export interface Coverage {
  /** Whole files, or the parts of them, that a model read or is to read. */
  read: FileDiff[];
  leftOut: LeftOut[];
  readVia?: FileFacts["readVia"];
}

/** A file that nothing accounts for is a fault of ours, and must not pass for reviewed. */
const UNACCOUNTED: Unread = { outcome: "failed", reason: "unreadable" };

/** Exactly one outcome for every changed file. A file that was read in part takes the outcome of its unread part. */
export function describeFiles(files: FileDiff[], coverage: Coverage): ReviewedFile[] {
  const readPaths = new Set(coverage.read.map((diff) => diff.path));
  const leftByPath = new Map<string, LeftOut[]>();
  for (const left of coverage.leftOut) {
    const parts = leftByPath.get(left.diff.path);
    if (parts) parts.push(left);
    else leftByPath.set(left.diff.path, [left]);
  }

  return files.map((file): ReviewedFile => {
    const { path } = file;
    const facts = factsOf(file);
    const left = leftByPath.get(path) ?? [];
    const why = (left.find((part) => part.why.outcome === "failed") ?? left[0])?.why;
    if (!readPaths.has(path)) return { ...facts, ...(why ?? UNACCOUNTED) };

    const via = coverage.readVia && { readVia: coverage.readVia };
    if (!why) return { ...facts, outcome: "reviewed", reason: null, ...via };
    return { ...facts, ...why, unreadRanges: mergeRanges(left.flatMap(({ diff }) => rangesOf(diff))), ...via };
  });
}

/** What a report says of a file whatever became of it. */
export function factsOf({ path, oldPath, status, binary, additions, deletions, addedRanges }: FileDiff): FileFacts {
  return { path, ...(oldPath !== undefined && { oldPath }), status, binary, additions, deletions, addedRanges };
}

export function asPlanned(file: ReviewedFile): PlannedFile {
  return file.outcome === "reviewed" ? { ...file, outcome: "planned" } : file;
}

function rangesOf({ status, hunks }: FileDiff): LineRange[] {
  return hunks.map((hunk) => {
    const [start, count] = status === "deleted" ? [hunk.oldStart, hunk.oldCount] : [hunk.newStart, hunk.newCount];
    return [start, start + Math.max(1, count) - 1];
  });
}

function mergeRanges(ranges: LineRange[]): LineRange[] {
  const merged: LineRange[] = [];
  for (const [first, last] of ranges.toSorted((a, b) => a[0] - b[0])) {
    const previous = merged.at(-1);
    if (previous && first <= previous[1] + 1) previous[1] = Math.max(previous[1], last);
    else merged.push([first, last]);
  }
  return merged;
}
