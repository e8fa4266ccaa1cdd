import type { Hunk } from "../../core/change.ts";

export interface DiffLine {
  marker: " " | "+" | "-";
  /** Without its line ending. */
  text: string;
  /** On the side that lacks the line, the number of that side's next line. */
  oldLine: number;
  newLine: number;
  note?: string;
}

export function* linesOf(hunk: Hunk): Generator<DiffLine> {
  const { body } = hunk;
  let oldLine = hunk.oldStart;
  let newLine = hunk.newStart;
  for (let start = 0, index = 0; start < body.length; index++) {
    const end = body.indexOf("\n", start);
    const first = body[start];
    const marker = first === "+" || first === "-" ? first : " ";
    const text = body.slice(start + 1, body[end - 1] === "\r" ? end - 1 : end);
    const note = hunk.notes?.[index];
    yield note === undefined ? { marker, text, oldLine, newLine } : { marker, text, oldLine, newLine, note };
    if (marker !== "+") oldLine++;
    if (marker !== "-") newLine++;
    start = end === -1 ? body.length : end + 1;
  }
}
