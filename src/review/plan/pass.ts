import type { FileDiff } from "../../core/change.ts";
import { renderedBytes } from "../../code/diff/render.ts";
import type { PassSummary, Unread } from "../../core/report.ts";
import { packedTokens } from "../../core/tokens.ts";

/** What a pass is made of: a file's diff, a part of one, or a summary that stands for some. */
export interface Piece {
  diffs: FileDiff[];
  bytes: number;
  summary?: string;
}

export interface Pass {
  pieces: Piece[];
  /** It holds a single file, or part of one, that is too large for an ordinary pass. */
  oversized: boolean;
}

/** A file, or part of one, that no model read. */
export interface LeftOut {
  diff: FileDiff;
  why: Unread;
}

export interface Layout {
  passes: Pass[];
  leftOut: LeftOut[];
}

export function pieceOf(diff: FileDiff): Piece {
  return { diffs: [diff], bytes: renderedBytes(diff) };
}

export function totalBytes(pieces: Piece[]): number {
  return pieces.reduce((bytes, piece) => bytes + piece.bytes, 0);
}

export function diffsIn(pieces: Piece[]): FileDiff[] {
  return pieces.flatMap((piece) => piece.diffs);
}

export function leaveOut(pieces: Piece[], why: Unread): LeftOut[] {
  return diffsIn(pieces).map((diff) => ({ diff, why }));
}

export function summarisePass({ pieces, oversized }: Pass): PassSummary {
  const files = [...new Set(diffsIn(pieces).map((diff) => diff.path))];
  return { files, tokens: packedTokens(totalBytes(pieces)), oversized };
}
