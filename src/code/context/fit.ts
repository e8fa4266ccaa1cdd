import type { LineRange } from "../../core/change.ts";
import { isNotebook } from "../diff/notebook.ts";
import { declarationsAround, headerOf, type Declaration, type Outline } from "../syntax/declaration.ts";
import type { CodeFile } from "./codebase.ts";
import { bytesOfExcerpt, bytesOfLines, numberedLines, type Excerpt, type NumberedLine } from "./excerpt.ts";

/** The shortest rendered line, `1 | ` and its break: lets a huge range be turned down without rendering it. */
const MIN_LINE_BYTES = 5;
const MAX_HEADERS = 4;

export interface Wanted {
  /** Shown whole if it fits. */
  range: LineRange;
  /** Else a window grows from these lines. */
  focus: LineRange;
  /** The declarations whose signatures should be shown above, outermost first. */
  within: Declaration[];
}

/** As much as fits in `maxBytes` when rendered. Undefined if not even one line does. */
export function fitExcerpt(file: CodeFile, wanted: Wanted, maxBytes: number): Excerpt | undefined {
  const fitting = (within: Declaration[]): Excerpt | undefined =>
    wholeExcerpt(file, { ...wanted, within }, maxBytes) ?? windowExcerpt(file, { ...wanted, within }, maxBytes);
  return fitting(wanted.within) ?? fitting([]);
}

/**
 * The code round some lines: the outermost function that fits, so that a callback comes with what it closes over;
 * else a window on the innermost one. Lines outside any function get `marginLines` on either side.
 */
export function excerptAround(
  file: CodeFile,
  outline: Outline,
  focus: LineRange,
  limits: { maxBytes: number; marginLines: number },
): Excerpt | undefined {
  const { maxBytes } = limits;
  // The cells of a notebook share their variables, however far apart its outputs put them.
  const marginLines = isNotebook(file.path) ? file.lines.length : limits.marginLines;
  const within = declarationsAround(outline, focus);
  const functions = within.filter(({ kind }) => kind === "function");
  for (const unit of functions) {
    const whole = wholeDeclaration(file, unit, within, maxBytes);
    // A small callback alone says less than a window on the function that passes it.
    if (whole && (unit.name !== "" || unit === functions[0])) return whole;
  }

  const unit = functions.findLast(({ name }) => name !== "") ?? functions[0];
  if (unit) return fitExcerpt(file, { range: [unit.firstLine, unit.lastLine], focus, within }, maxBytes);

  const margin: LineRange = [Math.max(1, focus[0] - marginLines), Math.min(file.lines.length, focus[1] + marginLines)];
  const holder = within.findLast(({ firstLine, lastLine }) => lastLine > firstLine);
  const range: LineRange = [
    Math.min(margin[0], holder?.firstLine ?? Infinity),
    Math.max(margin[1], holder?.lastLine ?? 0),
  ];
  const whole = wholeExcerpt(file, { range, focus, within }, maxBytes);
  return whole ?? fitExcerpt(file, { range: margin, focus, within }, maxBytes);
}

/** With its comment if there is room for that too. */
export function wholeDeclaration(
  file: CodeFile,
  unit: Declaration,
  within: Declaration[],
  maxBytes: number,
): Excerpt | undefined {
  const from = (first: number): Excerpt | undefined => {
    const range: LineRange = [first, unit.lastLine];
    return wholeExcerpt(file, { range, focus: range, within }, maxBytes);
  };
  return from(unit.commentLine) ?? from(unit.firstLine);
}

function wholeExcerpt(file: CodeFile, { range, within }: Wanted, maxBytes: number): Excerpt | undefined {
  if ((range[1] - range[0]) * MIN_LINE_BYTES > maxBytes) return undefined;
  const excerpt = excerptOf(file, range, headerLines(file, within));
  return bytesOfExcerpt(excerpt) <= maxBytes ? excerpt : undefined;
}

function windowExcerpt(file: CodeFile, { range, focus, within }: Wanted, maxBytes: number): Excerpt | undefined {
  const headers = headerLines(file, within);
  const build = (window: LineRange): Excerpt => ({ ...excerptOf(file, window, headers), partOf: range });
  let [first, last] = [focus[0], focus[0]];
  // The numbers in the title may grow by a few digits.
  let room = maxBytes - bytesOfExcerpt(build([first, last])) - String(range[1]).length;
  if (room < 0) return undefined;

  const take = (line: number): boolean => {
    if (line < range[0] || line > range[1]) return false;
    const isUnshown = isNotebook(file.path) && file.lines[line - 1] === "" && file.lines[line - 2] === "";
    const bytes = isUnshown ? 0 : bytesOfLines(numberedLines(file, [line, line]));
    if (bytes > room) return false;
    room -= bytes;
    [first, last] = [Math.min(first, line), Math.max(last, line)];
    return true;
  };
  while (last < focus[1] && take(last + 1));
  while ([take(first - 1), take(last + 1)].includes(true));
  return build([first, last]);
}

function excerptOf(file: CodeFile, [startLine, endLine]: LineRange, allHeaders: NumberedLine[]): Excerpt {
  const text = numberedLines(file, [startLine, endLine])
    .map((line) => line.text)
    .join("\n");
  const headers = allHeaders.filter(({ line }) => line < startLine);
  return { path: file.path, side: file.side, startLine, endLine, text, ...(headers.length > 0 && { headers }) };
}

/** The signatures of the innermost few, each line once. */
export function headerLines(file: CodeFile, within: Declaration[]): NumberedLine[] {
  const lines = within.slice(-MAX_HEADERS).flatMap((unit) => numberedLines(file, headerOf(unit)));
  return [...new Map(lines.map((line) => [line.line, line])).values()].sort((a, b) => a.line - b.line);
}
