import type { FileDiff } from "../../core/change.ts";
import type { Place } from "../../core/finding.ts";
import type { DiffLine } from "./hunk.ts";
import { linesOn, numberOn, spanOn } from "./sides.ts";

export interface Anchor {
  startLine: number;
  endLine: number;
  /** If the change left `endLine` as it was, its number in the old file. */
  unchangedOldLine: number | undefined;
}

/** The part of a place that a forge can comment on: its lines in the one hunk where it covers the most changes. */
export function anchorIn(file: FileDiff, { side, startLine, endLine }: Place): Anchor | undefined {
  const [lines = []] = file.hunks
    .filter((hunk) => spanOn(side, hunk)[0] <= endLine && spanOn(side, hunk)[1] >= startLine)
    .map((hunk) =>
      linesOn(side, hunk).filter((line) => numberOn(side, line) >= startLine && numberOn(side, line) <= endLine),
    )
    .sort((a, b) => countChanged(b) - countChanged(a) || b.length - a.length);
  const [first, last] = [lines[0], lines.at(-1)];
  if (!first || !last) return undefined;
  return {
    startLine: numberOn(side, first),
    endLine: numberOn(side, last),
    unchangedOldLine: last.marker === " " ? last.oldLine : undefined,
  };
}

function countChanged(lines: DiffLine[]): number {
  return lines.filter(({ marker }) => marker !== " ").length;
}
