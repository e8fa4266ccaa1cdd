import type { FileDiff, Hunk } from "../../core/change.ts";
import { type DiffLine, linesOf } from "./hunk.ts";
import { addLine, type Content, emptyContent } from "./read-hunks.ts";

/**
 * The lines that `keep` accepts, each with up to `contextLines` unchanged neighbours. A changed line that is left out
 * ends its hunk, so every number stays true; a hunk without a change is dropped. `keep` sees each line once, in order.
 */
export function sliceDiff(file: FileDiff, keep: (line: DiffLine) => boolean, contextLines: number): FileDiff {
  const hunks = file.hunks.flatMap((hunk) => {
    const lines = [...linesOf(hunk)];
    const kept = lines.map((line) => keep(line));
    const below = reach(lines, kept, contextLines);
    const above = reach(lines.toReversed(), kept.toReversed(), contextLines).reverse();
    const runs: DiffLine[][] = [[]];
    lines.forEach((line, index) => {
      if (below[index] || above[index]) runs.at(-1)?.push(line);
      else if (runs.at(-1)?.length) runs.push([]);
    });
    return runs.flatMap((run) => hunksOf(run, hunk.heading));
  });
  return { ...file, ...contentOf(hunks) };
}

/** Which lines are kept, or are context closely following a kept one. */
function reach(lines: DiffLine[], kept: boolean[], contextLines: number): boolean[] {
  let left = 0;
  return lines.map(({ marker }, index) => {
    if (kept[index]) left = contextLines + 1;
    else left = marker === " " ? left - 1 : 0;
    return left > 0;
  });
}

/** The hunk that these neighbouring lines make, or none if they change nothing. */
export function hunksOf(lines: DiffLine[], heading: string): Hunk[] {
  return lines.every(({ marker }) => marker === " ") ? [] : [hunkOf(lines, heading)];
}

export function hunkOf(lines: DiffLine[], heading: string): Hunk {
  const notes = lines.flatMap(({ note }, index) => (note === undefined ? [] : [[index, note] as const]));
  return {
    oldStart: lines[0]?.oldLine ?? 1,
    oldCount: lines.filter(({ marker }) => marker !== "+").length,
    newStart: lines[0]?.newLine ?? 1,
    newCount: lines.filter(({ marker }) => marker !== "-").length,
    heading,
    body: lines.map(({ marker, text }) => `${marker}${text}\n`).join(""),
    ...(notes.length > 0 && { notes: Object.fromEntries(notes) }),
  };
}

export function contentOf(hunks: Hunk[]): Content {
  const content = { ...emptyContent(), hunks };
  for (const hunk of hunks) {
    for (const { marker, newLine } of linesOf(hunk)) {
      if (marker === "-") content.deletions++;
      if (marker !== "+") continue;
      content.additions++;
      addLine(content.addedRanges, newLine);
    }
  }
  return content;
}
