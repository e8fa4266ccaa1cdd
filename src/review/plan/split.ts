import type { FileDiff, Hunk } from "../../core/change.ts";
import { linesOf, type DiffLine } from "../../code/diff/hunk.ts";
import { gutterBytes, renderedBytes, renderedHunkBytes } from "../../code/diff/render.ts";
import { showNote } from "../../code/diff/line-notes.ts";
import { hunkOf } from "../../code/diff/slice.ts";
import { byteLength } from "../../core/tokens.ts";
import { pieceOf, type Piece } from "./pass.ts";

/** Even under an absurd limit, every part must carry some of the code. */
const MIN_CODE_BYTES = 32;
const BARE_HEADING_BYTES = "@@\n".length;

/**
 * Cuts a piece into parts of at most `maxBytes`: between hunks where it can, else between lines, else inside a line.
 * Lines keep their numbers, and together the parts hold all of the text. A summary cannot be cut.
 */
export function splitPiece(piece: Piece, maxBytes: number): Piece[] {
  const [diff] = piece.diffs;
  if (piece.bytes <= maxBytes || piece.summary !== undefined || !diff?.hunks.length) return [piece];

  const roomBytes = maxBytes - renderedBytes({ ...diff, hunks: [] });
  const hunks = diff.hunks.flatMap((hunk) =>
    renderedHunkBytes(hunk) <= roomBytes ? [hunk] : splitHunk(hunk, roomBytes),
  );
  return batch(hunks, renderedHunkBytes, roomBytes).map((part): Piece =>
    pieceOf({ ...diff, hunks: part } satisfies FileDiff),
  );
}

/** Consecutive runs within `maxBytes`; an item that alone exceeds it stands alone. */
export function batch<Item>(items: Iterable<Item>, bytesOf: (item: Item) => number, maxBytes: number): Item[][] {
  const batches: Item[][] = [];
  let freeBytes = 0;
  for (const item of items) {
    const bytes = bytesOf(item);
    const last = batches.at(-1);
    if (last && bytes <= freeBytes) {
      last.push(item);
      freeBytes -= bytes;
    } else {
      batches.push([item]);
      freeBytes = maxBytes - bytes;
    }
  }
  return batches;
}

function splitHunk(hunk: Hunk, maxBytes: number): Hunk[] {
  const roomBytes = maxBytes - BARE_HEADING_BYTES;
  const lineOverheadBytes = gutterBytes(hunk) + "+\n".length;
  const maxTextBytes = roomBytes - lineOverheadBytes;

  const lines = [...linesOf(hunk)].flatMap((line) =>
    splitLine(line, Math.max(MIN_CODE_BYTES, maxTextBytes - byteLength(showNote(line.note)))),
  );
  // A stretch of a cut line is charged in full, so that it gets a hunk to itself and the numbering stays true.
  const bytesOf = (line: Stretch): number =>
    line.cut ? Infinity : byteLength(line.text + showNote(line.note)) + lineOverheadBytes;
  return batch(lines, bytesOf, roomBytes).map((part) => hunkOf(part, ""));
}

type Stretch = DiffLine & { cut?: true };

function splitLine(line: DiffLine, maxBytes: number): Stretch[] {
  if (byteLength(line.text) <= maxBytes) return [line];
  const buffer = new Uint8Array(maxBytes);
  const stretches: Stretch[] = [];
  for (let rest = line.text; rest !== "";) {
    const { read } = new TextEncoder().encodeInto(rest, buffer);
    stretches.push({ ...line, text: rest.slice(0, read), cut: true });
    rest = rest.slice(read);
  }
  return stretches;
}
