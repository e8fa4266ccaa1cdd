import type { Side } from "../../core/change.ts";
import type { Unescape } from "./escaping.ts";
import { withoutNotes } from "./line-notes.ts";

/** One way to understand a quote. */
export interface Reading {
  /** Normalised pieces of code, in order. Any code may stand between two of them. */
  pieces: string[];
  /** Whether the quote itself says that it leaves code out. */
  elided: boolean;
  /** What its markers and gutter say, if it was copied with them. */
  side?: Side;
  line?: number;
}

interface QuotedLine {
  marker: string;
  number?: number;
  code: string;
}

const WORD = String.raw`[\p{L}\p{N}_$]`;
const WORD_CHARACTER = new RegExp(WORD, "u");
const SPACE_BESIDE_PUNCTUATION = new RegExp(`(?<!${WORD}) | (?!${WORD})`, "gu");
const GUTTER = /^\s*([+-]?) ?[L>]? *(\d{1,12})(?: *[|│→] ?|:? |:?\t|$)(.*)$/s;
/** A model may copy these or leave them out. */
const UNSEEN = /(?![\t-\r])[\p{Cc}\p{Default_Ignorable_Code_Point}]/gu;
const FENCED = /^(`{3,})[\w+#-]*\r?\n(.*)\n\1$|^`([^`]+)`$/s;
/** Alone on its line, perhaps as a comment that says what was left out. */
const ELLIPSIS_LINE = /^(?:\/\/|#|\/\*|--|\[|\()? ?(?:\.{3}|…)(?: [\w ]*(?:\.{3}|…)?)? ?(?:\*\/|\]|\))?$/;
const ELLIPSIS = /\.{3}|…/;

export function holdsWord(text: string | undefined): boolean {
  return text !== undefined && WORD_CHARACTER.test(text);
}

/** Keeps only the spaces that part two words, so that indentation and wrapping make no difference. */
export function normalise(code: string): string {
  return withoutNotes(code).replace(UNSEEN, "").replace(/\s+/g, " ").replace(SPACE_BESIDE_PUNCTUATION, "");
}

/** The most literal reading comes first, since real code may well open with `-`, a number or `...`. */
export function readingsOf(quote: string, unescape: Unescape): Reading[] {
  const fenced = FENCED.exec(quote.trim());
  const texts = fenced ? [quote, fenced[2] ?? fenced[3] ?? ""] : [quote];
  const forms = texts.flatMap((text) => {
    const lines = unescape(text)
      .split(/\r?\n/)
      .filter((line) => line.trim() !== "");
    return [lines.map((code) => ({ marker: "", code })), lines.map(withoutGutter), lines.map(withoutMarker)];
  });
  const readings = [...forms.map(literalReading), ...forms.flatMap(elidedReadings)];
  const distinct = new Map<string, Reading>();
  for (const reading of readings) {
    const pieces = reading.pieces.map(normalise).filter((piece) => piece !== "");
    const key = pieces.join("\n");
    if (key !== "" && !distinct.has(key)) distinct.set(key, { ...reading, pieces });
  }
  return [...distinct.values()];
}

function withoutGutter(line: string): QuotedLine {
  const match = GUTTER.exec(line);
  return match
    ? { marker: match[1] ?? "", number: Number(match[2]), code: match[3] ?? "" }
    : { marker: "", code: line };
}

function withoutMarker(line: string): QuotedLine {
  return /^[+-]/.test(line) ? { marker: line.charAt(0), code: line.slice(1) } : { marker: "", code: line };
}

function literalReading(lines: QuotedLine[]): Reading {
  return { pieces: [lines.map(({ code }) => code).join("\n")], elided: false, ...hintsOf(lines) };
}

/** First with gaps only for whole lines, which leaves a spread operator as code; then with a gap at every ellipsis. */
function elidedReadings(lines: QuotedLine[]): Reading[] {
  const pieces = [""];
  lines.forEach((line, index) => {
    const isGap = ELLIPSIS_LINE.test(line.code.trim());
    if (isGap || skipsLines(lines[index - 1], line)) pieces.push("");
    if (!isGap) pieces[pieces.length - 1] += `${line.code}\n`;
  });
  return [pieces, pieces.flatMap((piece) => piece.split(ELLIPSIS))].map((parts) => ({
    pieces: parts,
    elided: true,
    ...hintsOf(lines),
  }));
}

/** A quote may pair a removed line with its replacement, or jump in its numbers, and leave out what stands between. */
function skipsLines(previous: QuotedLine | undefined, line: QuotedLine): boolean {
  if (!previous) return false;
  if (previous.marker === "-" && line.marker === "+") return true;
  return previous.number !== undefined && line.number !== undefined && line.number > previous.number + 1;
}

function hintsOf(lines: QuotedLine[]): Pick<Reading, "side" | "line"> {
  const has = (marker: string): boolean => lines.some((line) => line.marker === marker);
  const line = lines[0]?.number;
  if (has("+")) return { side: "RIGHT", line };
  return has("-") ? { side: "LEFT", line } : { line };
}
