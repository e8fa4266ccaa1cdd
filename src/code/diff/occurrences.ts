import { LRUCache } from "lru-cache";
import type { FileDiff, Side } from "../../core/change.ts";
import { type DiffLine, linesOf } from "./hunk.ts";
import { splitLines } from "../../core/text.ts";
import type { Unescape } from "./escaping.ts";
import { holdsWord, normalise, type Reading } from "./quote.ts";
import { existsOn, linesOn, numberOn } from "./sides.ts";

/** A place where a quote stands. */
export interface Occurrence {
  side: Side;
  startLine: number;
  lines: string[];
  wholeLines: boolean;
  /** Whether the quote holds these lines and no others. */
  verbatim: boolean;
}

export type Search = (reading: Reading) => Occurrence[];

/** One file, prepared for quotes that went through the same `unescape`. */
export interface FileSearch {
  hunks: Record<Side, Search>;
  /** For a quote that mixes removed and added lines as the diff prints them. It lands on the added ones. */
  acrossSides: Search;
  inText: (text: string, side: Side) => Search;
}

/** Findings come file by file, and preparing a file costs far more than searching it. */
const hunkSearches = new WeakMap<FileDiff, Map<Unescape, FileSearch>>();
const textSearches = new LRUCache<string, Map<Unescape, PreparedText>>({ max: 4 });

interface PreparedText {
  lines: string[];
  match: (reading: Reading) => QuoteMatch[];
}

export function searchFile(file: FileDiff | undefined, unescape: Unescape): FileSearch {
  const known = (file && hunkSearches.get(file)) ?? new Map<Unescape, FileSearch>();
  const hunks = file?.hunks ?? [];
  const onSide = (side: Side): Search =>
    searchDiffLines(
      hunks.map((hunk) => linesOn(side, hunk)),
      unescape,
      () => side,
    );
  const search = known.get(unescape) ?? {
    hunks: { LEFT: onSide("LEFT"), RIGHT: onSide("RIGHT") },
    acrossSides: searchDiffLines(
      hunks.map((hunk) => [...linesOf(hunk)]),
      unescape,
      (lines) => (lines.some(({ marker }) => marker === "+") ? "RIGHT" : "LEFT"),
    ),
    inText: (text, side) => searchText(text, side, unescape),
  };
  if (file) hunkSearches.set(file, known.set(unescape, search));
  return search;
}

function searchDiffLines(hunks: DiffLine[][], unescape: Unescape, sideOf: (lines: DiffLine[]) => Side): Search {
  const prepared = hunks.map((lines) => ({ lines, match: createMatcher(lines.map(({ text }) => unescape(text))) }));
  return (reading) =>
    prepared.flatMap(({ lines, match }) =>
      match(reading).flatMap(({ first, last, wholeLines }) => {
        const quoted = lines.slice(first, last + 1);
        const side = sideOf(quoted);
        const own = quoted.filter((line) => existsOn(side, line));
        if (!own[0]) return [];
        const verbatim = !reading.elided && own.length === quoted.length;
        return { side, startLine: numberOn(side, own[0]), lines: own.map(({ text }) => text), wholeLines, verbatim };
      }),
    );
}

function searchText(text: string, side: Side, unescape: Unescape): Search {
  const known = textSearches.get(text) ?? new Map<Unescape, PreparedText>();
  const lines = known.get(unescape)?.lines ?? splitLines(text);
  const match = known.get(unescape)?.match ?? createMatcher(lines.map(unescape));
  textSearches.set(text, known.set(unescape, { lines, match }));
  return (reading) =>
    match(reading).map(({ first, last, wholeLines }) => ({
      side,
      startLine: first + 1,
      lines: lines.slice(first, last + 1),
      wholeLines,
      verbatim: !reading.elided,
    }));
}

/** Indices into the searched lines. */
interface QuoteMatch {
  first: number;
  last: number;
  wholeLines: boolean;
}

/** Pieces further apart than this are a coincidence rather than one quote. */
const MAX_ELIDED_LINES = 200;

/** Prepares lines for searching, whatever their whitespace and wherever a quote wraps them. */
function createMatcher(lines: string[]): (reading: Reading) => QuoteMatch[] {
  const starts: number[] = [];
  const ends: number[] = [];
  let text = "";
  let endsInWord = false;
  for (const line of lines) {
    const code = normalise(line);
    if (endsInWord && holdsWord(code[0])) text += " ";
    if (code !== "") endsInWord = holdsWord(code.at(-1));
    starts.push(text.length);
    text += code;
    ends.push(text.length);
  }
  const lineAt = (offset: number): number => firstAtLeast(ends, offset + 1);

  return ({ pieces }) => {
    // Bare punctuation is part of too many lines to point at one.
    const hasWords = pieces.some((piece) => holdsWord(piece));
    const matches: QuoteMatch[] = [];
    for (const [start, end] of findPieces(text, pieces)) {
      const [first, last] = [lineAt(start), lineAt(end - 1)];
      if (pieces.length > 1 && last - first > MAX_ELIDED_LINES) continue;
      if (matches.at(-1)?.first === first) continue;
      const wholeLines = starts[first] === start && ends[last] === end;
      if (wholeLines || hasWords) matches.push({ first, last, wholeLines });
    }
    return matches;
  };
}

/** Each place where the first piece stands, through to the nearest place of each later one. */
function findPieces(text: string, [opening = "", ...others]: string[]): [start: number, end: number][] {
  let spans = occurrences(text, opening).map((start): [number, number] => [start, start + opening.length]);
  for (const piece of others) {
    if (spans.length === 0) break;
    const offsets = occurrences(text, piece);
    spans = spans.flatMap(([start, end]): [number, number][] => {
      const next = offsets[firstAtLeast(offsets, end)];
      return next === undefined ? [] : [[start, next + piece.length]];
    });
  }
  return spans;
}

/** Never from or to the middle of a word: `count = 1` is not in `discount = 10`. */
function occurrences(text: string, piece: string): number[] {
  const [opensWord, closesWord] = [holdsWord(piece[0]), holdsWord(piece.at(-1))];
  const offsets: number[] = [];
  for (let at = text.indexOf(piece); at !== -1; at = text.indexOf(piece, at + 1)) {
    if (opensWord && holdsWord(text[at - 1])) continue;
    if (closesWord && holdsWord(text[at + piece.length])) continue;
    offsets.push(at);
  }
  return offsets;
}

function firstAtLeast(ascending: number[], value: number): number {
  let [low, high] = [0, ascending.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((ascending[middle] ?? Infinity) < value) low = middle + 1;
    else high = middle;
  }
  return low;
}
