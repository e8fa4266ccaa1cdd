import { applyPatch, structuredPatch } from "diff";
import type { FileDiff, Side } from "../../core/change.ts";
import { splitLines } from "../../core/text.ts";
import { parsePatch } from "./parse.ts";
import { type Content, emptyContent } from "./read-hunks.ts";
import { linesOn, otherSide, spanOn } from "./sides.ts";

/** Comparing takes time in the square of the edits. */
export const MAX_EDITED_LINES = 5_000;
export const CONTEXT_LINES = 3;

/** The hunks between two versions of a file, where neither git nor the forge gives them. Latin-1 stands for bytes. */
export function diffTexts(path: string, before: string, after: string, encoding: "utf8" | "latin1" = "utf8"): Content {
  if (before === after) return emptyContent();
  const patch = before === "" || after === "" ? wholeFilePatch(before, after) : patchBetween(before, after);
  return patch ? parsePatch(Buffer.from(patch, encoding), path) : { ...emptyContent(), unavailable: "too-large" };
}

function patchBetween(before: string, after: string): string | undefined {
  const limits = { context: CONTEXT_LINES, maxEditLength: MAX_EDITED_LINES };
  const hunks = structuredPatch("", "", before, after, "", "", limits)?.hunks.map(
    (hunk) => `@@ -${hunk.oldStart},${hunk.oldLines} +${hunk.newStart},${hunk.newLines} @@\n${hunk.lines.join("\n")}`,
  );
  return hunks?.join("\n");
}

function wholeFilePatch(before: string, after: string): string {
  const lines = (before + after).replace(/\n$/, "").split("\n");
  const [ranges, marker] = before ? [`-1,${lines.length} +0,0`, "-"] : [`-0,0 +1,${lines.length}`, "+"];
  return `@@ ${ranges} @@\n${lines.map((line) => marker + line).join("\n")}`;
}

/** Whether `text` is that side of the file, as far as the hunks can tell. */
export function matchesSide(file: FileDiff, side: Side, text: string): boolean {
  const lines = splitLines(text);
  if (side === "RIGHT" && file.status === "added" && lines.length !== file.additions) return false;
  return file.hunks.every((hunk) => {
    const [first, last] = spanOn(side, hunk);
    // Mailers and editors strip trailing blanks from a saved diff.
    const isSame = (line: string, index: number): boolean =>
      withoutMark(line).trimEnd() === withoutMark(lines[first - 1 + index] ?? "").trimEnd();
    return last <= lines.length && linesOn(side, hunk).every((line, index) => isSame(line.text, index));
  });
}

/** The file on that side of the change, from its text on the other. Undefined if the hunks do not fit that text. */
export function versionOn(side: Side, file: FileDiff, otherText: string): string | undefined {
  // `applyPatch` would move a hunk that does not fit to a place where it does, so the check is ours.
  if (file.unavailable || file.binary || !matchesSide(file, otherSide(side), otherText)) return undefined;
  const hunks = file.hunks.map((hunk) => {
    const [[oldStart, oldEnd], [newStart, newEnd]] = [spanOn(otherSide(side), hunk), spanOn(side, hunk)];
    const lines = hunk.body.split("\n").slice(0, -1);
    return {
      oldStart,
      oldLines: oldEnd - oldStart + 1,
      newStart,
      newLines: newEnd - newStart + 1,
      lines:
        side === "RIGHT" ? lines : lines.map((line) => line.replace(/^[+-]/, (sign) => (sign === "+" ? "-" : "+"))),
    };
  });
  const patch = { oldFileName: "", newFileName: "", oldHeader: "", newHeader: "", hunks };
  // Hunks close each of their lines, the file's last included.
  const closed = otherText === "" || otherText.endsWith("\n") ? otherText : `${otherText}\n`;
  const text = applyPatch(closed, patch, { compareLine: () => true });
  return text === false ? undefined : withoutMark(text);
}

/** A hunk keeps a byte-order mark that the change adds or removes. A file's text never has one. */
function withoutMark(text: string): string {
  return text.replace(/^\uFEFF/, "");
}
