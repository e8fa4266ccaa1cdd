import stringWidth from "string-width";
import wrapAnsi from "wrap-ansi";
import { clip, plural } from "../core/text.ts";
import { inertTerminal } from "./inert.ts";
import type { Paint, Screen } from "./screen.ts";
import type { SuggestedLine } from "./suggested-diff.ts";

/** The column of line numbers, as wide for all the frames of one finding. */
export interface Gutter {
  screen: Screen;
  digits: number;
}

/** A minified line would otherwise fill the screen. */
const MAX_ROWS_A_LINE = 3;
const TAB = "    ";

export function codeFrame(gutter: Gutter, code: { snippet: string; startLine: number }, maxLines: number): string[] {
  if (code.snippet.trim() === "") return [];
  const lines = code.snippet.split(/\r?\n/);
  const shown = lines.length > maxLines ? lines.slice(0, maxLines - 1) : lines;
  const frame = frameLines(
    gutter,
    shown.map((text, index) => ({ marker: " ", number: code.startLine + index, text })),
    MAX_ROWS_A_LINE,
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
    rowsOf(texts[index]?.slice(indent) ?? "", columns, maxRows).map((row, rowIndex) => {
      const label = dim((rowIndex === 0 ? String(number) : "").padStart(digits));
      const bar = marker === " " ? dim("│") : paints[marker](marker);
      return `${label} ${bar}${row === "" ? "" : ` ${paints[marker](row)}`}`;
    }),
  );
}

function rowsOf(text: string, columns: number, maxRows: number): string[] {
  const shown = clip(text, columns * maxRows);
  if (stringWidth(shown) <= columns) return [shown];
  return wrapAnsi(shown, columns, { hard: true, trim: false, wordWrap: false }).split("\n");
}
