import type { FileDiff, LineRange } from "../../core/change.ts";
import { mapRange } from "../../code/diff/map-range.ts";
import type { Bug } from "./case.ts";
import type { Attempt, Remark } from "./results.ts";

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
