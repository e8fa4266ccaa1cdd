import type { FileDiff, LineRange } from "../../core/change.ts";
import type { DropReason } from "../../core/finding.ts";
import type { Bug, Spot } from "./case.ts";
import { LOSSES, wasReviewed, type Attempt, type Fate, type Loss, type Remark, type FileReading } from "./results.ts";
import { mapRange } from "../../code/diff/map-range.ts";
import { linesOf, type DiffLine } from "../../code/diff/hunk.ts";
import type { PlannedFile, ReviewedFile } from "../../core/report.ts";

const LOSS_BY_REASON: Record<DropReason, Loss> = {
  malformed: "unlocated",
  unlocated: "unlocated",
  ungrounded: "ungrounded",
  unverified: "unverified",
  duplicate: "merged",
  "below-threshold": "gated",
  advisory: "gated",
  learned: "gated",
  dismissed: "gated",
  "over-cap": "over-cap",
};

/** How far the bug got. `matches` are the remarks that report it; undefined when the judge could not say. */
export function fateOf(bug: Bug, attempt: Attempt, diffs: FileDiff[], matches: Set<Remark> | undefined): Fate {
  const reached = wasShown(bug, diffs, attempt.files);
  const fate = (outcome: Fate["outcome"], detail = ""): Fate => ({ outcome, reached, rank: null, detail });
  if (!matches) return fate("unjudged");

  const reported = attempt.findings.filter((finding) => matches.has(finding));
  const catcher = reported.find(({ proof }) => proof !== "latent");
  if (catcher) return { ...fate("caught", catcher.title), rank: attempt.findings.indexOf(catcher) + 1 };
  if (reported[0]) return fate("latent", reported[0].title);

  const [furthest] = attempt.dropped
    .filter((dropped) => matches.has(dropped))
    .map(({ reason, detail }) => ({ loss: LOSS_BY_REASON[reason], detail }))
    .toSorted((a, b) => LOSSES.indexOf(b.loss) - LOSSES.indexOf(a.loss));
  if (furthest) return fate(furthest.loss, furthest.detail);

  if (reached) return fate(attempt.status === "planned" ? "reached" : "not-found");
  if (!wasReviewed(attempt)) {
    return fate(attempt.status === "refused" ? "refused" : "not-read", attempt.warnings[0]?.message);
  }
  const unread = attempt.files.find(({ path }) => path === bug.path)?.unread;
  return fate(unread?.outcome === "excluded" ? "excluded" : "not-read", unread?.reason ?? "outside the diff");
}

/** A label marks the lines that the fix touched; a fair comment may sit on the statement beside them. */
const SLACK_LINES = 5;

/**
 * What the reviewer said at the bug's place, dropped or not. The lines of a candidate that could not be located mean
 * little, so for a judge, who can tell by its words, the right file is enough.
 */
export function remarksNear(bug: Bug, attempt: Attempt, diffs: FileDiff[], forJudge: boolean): Remark[] {
  const spots = [bug, ...bug.alsoAt];
  const isNear = (remark: Remark): boolean => {
    const lines = linesAfterChange(remark, diffs);
    return spots.some(
      ({ path, startLine, endLine }) =>
        lines && path === remark.path && lines[0] <= endLine + SLACK_LINES && lines[1] >= startLine - SLACK_LINES,
    );
  };
  const isAdrift = ({ reason, path }: Attempt["dropped"][number]): boolean =>
    (reason === "unlocated" || reason === "malformed") && spots.some((spot) => spot.path === path);
  return [
    ...attempt.findings.filter(isNear),
    ...attempt.dropped.filter((dropped) => isNear(dropped) || (forJudge && isAdrift(dropped))),
  ];
}

function linesAfterChange({ path, side, startLine, endLine }: Remark, diffs: FileDiff[]): LineRange | undefined {
  if (startLine === undefined) return undefined;
  const lines: LineRange = [startLine, endLine ?? startLine];
  const diff = side === "LEFT" && diffs.find((file) => file.path === path);
  return diff ? mapRange(diff, lines, "LEFT").range : lines;
}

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
function wasShown({ path, startLine, endLine }: Spot, diffs: FileDiff[], readings: FileReading[]): boolean {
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
