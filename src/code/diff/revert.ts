import type { FileDiff, Side } from "../../core/change.ts";
import { splitLines } from "../../core/text.ts";
import { linesOn, spanOn } from "./sides.ts";

/** Whether `text` is the file after the change, as far as the hunks can tell. */
export function matchesNewSide(file: FileDiff, text: string): boolean {
  const lines = splitLines(text);
  if (file.status === "added" && lines.length !== file.additions) return false;
  return file.hunks.every(
    (hunk) =>
      spanOn("RIGHT", hunk)[1] <= lines.length &&
      // Mailers and editors strip trailing blanks from a saved diff.
      linesOn("RIGHT", hunk).every((line) => lines[line.newLine - 1]?.trimEnd() === line.text.trimEnd()),
  );
}

/** The file before the change, given the text after it. Lines end in LF. */
export function revert(file: FileDiff, newText: string): string {
  const lines = splitLines(newText);
  const parts: string[][] = [];
  let copied = 0;
  for (const hunk of file.hunks) {
    parts.push(
      lines.slice(copied, hunk.newStart - 1),
      linesOn("LEFT", hunk).map(({ text }) => text),
    );
    copied = spanOn("RIGHT", hunk)[1];
  }
  return joinLines([...parts.flat(), ...lines.slice(copied)]);
}

/** One side of the hunks: the whole file, if it was added or deleted. */
export function shownText(file: FileDiff, side: Side): string {
  return joinLines(file.hunks.flatMap((hunk) => linesOn(side, hunk).map(({ text }) => text)));
}

function joinLines(lines: string[]): string {
  return lines.map((line) => `${line}\n`).join("");
}
