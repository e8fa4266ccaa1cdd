import type { LineRange, Side } from "../../core/change.ts";
import { clip } from "../../core/text.ts";
import { byteLength } from "../../core/tokens.ts";
import { isNotebook } from "../diff/notebook.ts";
import type { CodeFile } from "./codebase.ts";

/** Consecutive lines of one file. An enormous line is clipped, and ends in `…`. */
export interface Excerpt {
  path: string;
  side: Side;
  startLine: number;
  endLine: number;
  text: string;
  /** The signatures, above `startLine`, of the functions and classes that these lines lie in. */
  headers?: NumberedLine[];
  /** The whole of the unit, when only this part of it fitted. */
  partOf?: LineRange;
}

export interface NumberedLine {
  line: number;
  text: string;
}

const MAX_LINE_LENGTH = 400;

export function renderExcerpt(excerpt: Excerpt): string {
  const { path, side, startLine, endLine, text, headers = [], partOf } = excerpt;
  const remarks = [side === "LEFT" && "before the change", partOf && `cut from lines ${partOf[0]}-${partOf[1]}`].filter(
    Boolean,
  );
  const title = `${path}:${startLine}-${endLine}${remarks.length > 0 ? ` (${remarks.join("; ")})` : ""}`;
  const body = text.split("\n").map((line, index) => ({ line: startLine + index, text: line }));
  // A notebook's text is blank wherever the file holds outputs.
  const shown = isNotebook(path) ? body.filter((line) => line.text !== "") : body;
  return `${title}\n${renderLines([...headers, ...shown])}`;
}

/** `12 | code`, with `…` on a line of its own wherever the numbers jump. */
export function renderLines(lines: NumberedLine[]): string {
  return lines
    .map(({ line, text }, index) => `${line > (lines[index - 1]?.line ?? line) + 1 ? "…\n" : ""}${line} | ${text}`)
    .join("\n");
}

export function numberedLines(file: CodeFile, [first, last]: LineRange): NumberedLine[] {
  return file.lines
    .slice(first - 1, last)
    .map((text, index) => ({ line: first + index, text: clip(text, MAX_LINE_LENGTH) }));
}

/** What these lines add to a rendering. */
export function bytesOfLines(lines: NumberedLine[]): number {
  return lines.reduce((sum, { line, text }) => sum + byteLength(`${line} | ${text}\n`), 0);
}

/** Rendered, with room for a blank line after it. */
export function bytesOfExcerpt(excerpt: Excerpt): number {
  return byteLength(renderExcerpt(excerpt)) + 2;
}
