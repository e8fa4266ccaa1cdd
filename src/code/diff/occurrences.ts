import type { FileDiff, Side } from "../../core/change.ts";
import { type DiffLine, linesOf } from "./hunk.ts";
import { splitLines } from "../../core/text.ts";
import { createMatcher } from "./match-quote.ts";
import type { Reading } from "./quote.ts";
import { existsOn, linesOn, numberOn } from "./sides.ts";

/** A place where a quote stands. */
export interface Occurrence {
  side: Side;
  startLine: number;
  lines: string[];
  wholeLines: boolean;
  /** Whether the quote holds these lines and no others. */
  verbatim: boolean;
}

export type Search = (reading: Reading) => Occurrence[];

export function searchHunks(file: FileDiff | undefined, side: Side): Search {
  return searchDiffLines(file?.hunks.map((hunk) => linesOn(side, hunk)) ?? [], () => side);
}

/** For a quote that mixes removed and added lines as the diff prints them. It lands on the added ones. */
export function searchAcrossSides(file: FileDiff | undefined): Search {
  return searchDiffLines(file?.hunks.map((hunk) => [...linesOf(hunk)]) ?? [], (lines) =>
    lines.some(({ marker }) => marker === "+") ? "RIGHT" : "LEFT",
  );
}

function searchDiffLines(hunks: DiffLine[][], sideOf: (lines: DiffLine[]) => Side): Search {
  const prepared = hunks.map((lines) => ({ lines, match: createMatcher(lines.map(({ text }) => text)) }));
  return (reading) =>
    prepared.flatMap(({ lines, match }) =>
      match(reading).flatMap(({ first, last, wholeLines }) => {
        const quoted = lines.slice(first, last + 1);
        const side = sideOf(quoted);
        const own = quoted.filter((line) => existsOn(side, line));
        if (!own[0]) return [];
        const verbatim = !reading.elided && own.length === quoted.length;
        return { side, startLine: numberOn(side, own[0]), lines: own.map(({ text }) => text), wholeLines, verbatim };
      }),
    );
}

export function searchText(text: string | undefined, side: Side): Search {
  const lines = splitLines(text ?? "");
  const match = createMatcher(lines);
  return (reading) =>
    match(reading).map(({ first, last, wholeLines }) => ({
      side,
      startLine: first + 1,
      lines: lines.slice(first, last + 1),
      wholeLines,
      verbatim: !reading.elided,
    }));
}
