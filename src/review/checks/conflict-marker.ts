import type { FileDiff } from "../../core/change.ts";
import type { DiffLine } from "../../code/diff/hunk.ts";
import { splitLines } from "../../core/text.ts";
import { atLine, changedLines, isFixture, isProse, type Check, type Flaw } from "./check.ts";

const ADDED_MARKER = /^\+(?:<{7}|>{7})(?: |\r?$)/m;

/** Prompts for editing tools borrow the markers, with labels of their own. */
const OPENING = /^<{7}(?:$| (?!SEARCH|ORIGINAL))/;
const CLOSING = /^>{7}(?:$| (?!REPLACE|UPDATED))/;

export const conflictMarker: Check = {
  category: "correctness",
  rule: "conflict-marker",
  async run({ files, source }) {
    const flaws: Flaw[] = [];
    for (const file of files) {
      if (isFixture(file.path) || !hasConflictMarker(file)) continue;
      const added = changedLines(file, "+");
      const text = await source.read(file.path, "head");
      const linesBefore = ({ newLine }: DiffLine): string[] =>
        text === undefined
          ? added.filter((line) => line.newLine < newLine).map((line) => line.text)
          : splitLines(text).slice(0, newLine - 1);
      const marker = leftoverMarkers(file.path, added).find((line) => !isQuoted(file.path, linesBefore(line)));
      if (marker) flaws.push(describe(file.path, marker));
    }
    return flaws;
  },
};

export function hasConflictMarker(file: FileDiff): boolean {
  return file.hunks.some(({ body }) => ADDED_MARKER.test(body));
}

/** The first marker of each conflict. Half of one counts only in code, and only with git's label after it. */
function leftoverMarkers(path: string, added: DiffLine[]): DiffLine[] {
  const markers = added.filter(({ text }) => OPENING.test(text) || CLOSING.test(text));
  return markers.filter(({ text }, index) => {
    if (OPENING.test(text) && CLOSING.test(markers[index + 1]?.text ?? "")) return true;
    if (CLOSING.test(text) && OPENING.test(markers[index - 1]?.text ?? "")) return false;
    return !isProse(path) && /^.{7} [\w(]/.test(text) && !/[<>]{3}$/.test(text);
  });
}

/** Whether these lines leave a fence, a string or a here-document open: then the marker is an example. */
function isQuoted(path: string, lines: string[]): boolean {
  const isOdd = (pattern: RegExp): boolean => (lines.join("\n").match(pattern)?.length ?? 0) % 2 === 1;
  if (isProse(path)) return isOdd(/^ *(?:```|~~~|----$)/gm);
  if (isOdd(/(?<!\\)`/g) || isOdd(/"""|'''/g) || isOdd(/\br#+"|"#+(?=[;,.)\s]|$)/gm)) return true;
  const opening = lines.findLastIndex((line) => /<<<?[-~]?\\?["']?[A-Z]{3}/.test(line));
  const word = /<<<?[-~]?\\?["']?([A-Z_]+)/.exec(lines[opening] ?? "")?.[1];
  return word !== undefined && !lines.slice(opening + 1).some((line) => line.trimStart().startsWith(word));
}

function describe(path: string, marker: DiffLine): Flaw {
  return {
    ...atLine(path, marker),
    severity: isProse(path) ? "medium" : "high",
    title: "A merge conflict was left unresolved",
    message:
      "This line is one of git's conflict markers. Choose what each conflict in this file should keep, and delete the markers.",
  };
}
