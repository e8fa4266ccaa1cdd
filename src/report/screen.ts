import picocolors from "picocolors";
import wrapAnsi from "wrap-ansi";
import { inertInLog, inertTerminal, oneLine } from "./inert.ts";

export interface ScreenOptions {
  /** Off unless asked for. */
  color?: boolean;
  /** In columns. */
  width?: number;
}

export type Paint = (text: string) => string;

export interface Screen {
  width: number;
  colors: Record<"bold" | "dim" | "red" | "green" | "yellow" | "blue" | "magenta" | "cyan", Paint>;
}

const DEFAULT_WIDTH = 100;
const MIN_WIDTH = 20;
/** Prose is hard to read in longer lines. */
const MAX_PROSE_WIDTH = 100;
const LABEL_WIDTH = 14;
const MIN_WIDTH_FOR_COLUMNS = 50;
const NO_BREAK_SPACE = "\u00a0";

export function openScreen({ color = false, width }: ScreenOptions): Screen {
  return { width: Math.max(MIN_WIDTH, width || DEFAULT_WIDTH), colors: picocolors.createColors(color) };
}

/** Anybody's text as inert lines that fit. */
export function wrap(screen: Screen, text: string, indent = 0, { breakWords = true } = {}): string[] {
  // One column is kept for the escape that a new line start may need.
  const columns = Math.min(screen.width, MAX_PROSE_WIDTH) - indent - 1;
  return inertTerminal(text.trim())
    .replaceAll("\t", "  ")
    .split("\n")
    .flatMap((line) => {
      const lead = " ".repeat(Math.min(line.search(/[^ ]|$/), Math.floor(columns / 2)));
      return wrapAnsi(line, columns - lead.length, { hard: breakWords })
        .split("\n")
        .map((row) => (" ".repeat(indent) + lead + inertInLog(row)).trimEnd());
    });
}

/** As `wrap`, but an address or a command in backticks stays on one line, so that it can be copied. */
export function wrapAdvice(screen: Screen, text: string): string[] {
  const glued = text.replace(/`[^`\n]+`/g, (command) => command.replaceAll(" ", NO_BREAK_SPACE));
  return wrap(screen, glued, 0, { breakWords: false }).map((row) => row.replaceAll(NO_BREAK_SPACE, " "));
}

/** A path stays whole however narrow the screen, so that it can be clicked, copied and searched for. */
export function pathText(path: string): string {
  return inertTerminal(path).replaceAll("\n", "<U+000A>").replaceAll("\t", "<U+0009>");
}

/** A label with its value beside it, or beneath it on a narrow screen. */
export function labelled(screen: Screen, label: string, value: string | undefined): string[] {
  if (value === undefined) return [];
  const { dim } = screen.colors;
  if (screen.width < MIN_WIDTH_FOR_COLUMNS) return [dim(label), ...wrap(screen, oneLine(value), 2)];
  const [first = "", ...rest] = wrap(screen, oneLine(value), LABEL_WIDTH);
  return [dim(label.padEnd(LABEL_WIDTH)) + first.trimStart(), ...rest];
}

/** Paragraphs of lines, a blank line between them. */
export function joinParagraphs(paragraphs: string[][]): string {
  const texts = paragraphs.filter((lines) => lines.length > 0).map((lines) => lines.join("\n"));
  return `${texts.join("\n\n")}\n`;
}
