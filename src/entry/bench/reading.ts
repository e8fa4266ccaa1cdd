import type { FileDiff } from "../../core/change.ts";
import { linesOf, type DiffLine } from "../../code/diff/hunk.ts";
import type { PlannedFile, ReviewedFile } from "../../core/report.ts";
import type { Spot } from "./case.ts";
import type { FileReading } from "./results.ts";

export function readingOf({ path, outcome, reason, unreadRanges, readVia }: ReviewedFile | PlannedFile): FileReading {
  return { path, unreadRanges, readVia, unread: reason === null ? undefined : { outcome, reason } };
}

/** The added and deleted lines that were put before a model. */
export function countLinesRead(diffs: FileDiff[], readings: FileReading[]): number {
  const byPath = new Map(readings.map((reading) => [reading.path, reading]));
  let count = 0;
  for (const diff of diffs) {
    for (const line of linesRead(diff, byPath.get(diff.path))) if (line.marker !== " ") count++;
  }
  return count;
}

/** Whether a model was shown any of these lines in the diff. */
export function wasShown({ path, startLine, endLine }: Spot, diffs: FileDiff[], readings: FileReading[]): boolean {
  const diff = diffs.find((file) => file.path === path);
  const reading = readings.find((file) => file.path === path);
  return !!diff && [...linesRead(diff, reading)].some(({ newLine }) => newLine >= startLine && newLine <= endLine);
}

function* linesRead(diff: FileDiff, reading: FileReading | undefined): Generator<DiffLine> {
  if (!reading || (reading.unread && !reading.unreadRanges)) return;
  const { unreadRanges = [] } = reading;
  for (const hunk of diff.hunks) {
    for (const line of linesOf(hunk)) {
      const number = diff.status === "deleted" ? line.oldLine : line.newLine;
      if (!unreadRanges.some(([first, last]) => number >= first && number <= last)) yield line;
    }
  }
}
