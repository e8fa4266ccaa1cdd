import { holdsWord, normalise, type Reading } from "./quote.ts";

/** Indices into the searched lines. */
export interface QuoteMatch {
  first: number;
  last: number;
  wholeLines: boolean;
}

/** Pieces further apart than this are a coincidence rather than one quote. */
const MAX_ELIDED_LINES = 200;

/** Prepares lines for searching, whatever their whitespace and wherever a quote wraps them. */
export function createMatcher(lines: string[]): (reading: Reading) => QuoteMatch[] {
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
