import { plural } from "../core/text.ts";
import { codeRows } from "./code-rows.ts";
import { inertTerminal } from "./inert.ts";
import type { Paint, Screen } from "./screen.ts";
import type { SuggestedLine } from "./suggested-diff.ts";

/** The column of line numbers, as wide for all the frames of one finding. */
export interface Gutter {
  screen: Screen;
  digits: number;
}

export interface FrameLimits {
  maxLines: number;
  /** What a line has beyond that is clipped: a minified one would fill the screen. */
  maxRowsALine: number;
}

const CONTINUED = "↳";
const TAB = "    ";

export function codeFrame(gutter: Gutter, code: { snippet: string; startLine: number }, limits: FrameLimits): string[] {
  const { maxLines, maxRowsALine } = limits;
  if (code.snippet.trim() === "") return [];
  const lines = code.snippet.split(/\r?\n/);
  const shown = lines.length > maxLines ? lines.slice(0, maxLines - 1) : lines;
  const frame = frameLines(
    gutter,
    shown.map((text, index) => ({ marker: " ", number: code.startLine + index, text })),
    maxRowsALine,
  );
  const hidden = lines.length - shown.length;
  if (hidden === 0) return frame;
  return [...frame, gutter.screen.colors.dim(`${" ".repeat(gutter.digits)} ┆ ${plural(hidden, "more line")}`)];
}

/** Never cut: the reader is asked to apply it. */
export function diffFrame(gutter: Gutter, lines: SuggestedLine[]): string[] {
  return frameLines(gutter, lines, Infinity);
}

function frameLines({ screen, digits }: Gutter, lines: SuggestedLine[], maxRows: number): string[] {
  const { dim, red, green } = screen.colors;
  const paints: Record<SuggestedLine["marker"], Paint> = { " ": String, "-": red, "+": green };
  const columns = Math.max(8, screen.width - digits - " │ ".length);
  const texts = lines.map(({ text }) => inertTerminal(`|${text}`).slice(1).replaceAll("\t", TAB).trimEnd());
  const indent = texts.reduce((least, text) => (text === "" ? least : Math.min(least, text.search(/[^ ]/))), Infinity);

  return lines.flatMap(({ marker, number }, index) =>
    codeRows(texts[index]?.slice(indent) ?? "", columns, maxRows).map((row, rowIndex) => {
      const label = dim((rowIndex === 0 ? String(number) : CONTINUED).padStart(digits));
      const bar = marker === " " ? dim("│") : paints[marker](marker);
      return `${label} ${bar}${row === "" ? "" : ` ${paints[marker](row)}`}`;
    }),
  );
}
