import type { Hunk } from "../../core/change.ts";

export interface DiffLine {
  marker: " " | "+" | "-";
  /** Without its line ending. */
  text: string;
  /** On the side that lacks the line, the number of that side's next line. */
  oldLine: number;
  newLine: number;
}

export function* linesOf(hunk: Hunk): Generator<DiffLine> {
  const { body } = hunk;
  let oldLine = hunk.oldStart;
  let newLine = hunk.newStart;
  for (let start = 0; start < body.length;) {
    const end = body.indexOf("\n", start);
    const first = body[start];
    const marker = first === "+" || first === "-" ? first : " ";
    yield { marker, text: body.slice(start + 1, body[end - 1] === "\r" ? end - 1 : end), oldLine, newLine };
    if (marker !== "+") oldLine++;
    if (marker !== "-") newLine++;
    start = end === -1 ? body.length : end + 1;
  }
}
