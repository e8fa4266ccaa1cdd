import type { Hunk, LineRange, Side } from "../../core/change.ts";
import { type DiffLine, linesOf } from "./hunk.ts";

export function otherSide(side: Side): Side {
  return side === "RIGHT" ? "LEFT" : "RIGHT";
}

export function numberOn(side: Side, line: DiffLine): number {
  return side === "RIGHT" ? line.newLine : line.oldLine;
}

export function existsOn(side: Side, line: DiffLine): boolean {
  return line.marker !== (side === "RIGHT" ? "-" : "+");
}

export function linesOn(side: Side, hunk: Hunk): DiffLine[] {
  return [...linesOf(hunk)].filter((line) => existsOn(side, line));
}

/** Where the hunk has no line on that side, the range ends just before it starts. */
export function spanOn(side: Side, hunk: Hunk): LineRange {
  return side === "RIGHT"
    ? [hunk.newStart, hunk.newStart + hunk.newCount - 1]
    : [hunk.oldStart, hunk.oldStart + hunk.oldCount - 1];
}
