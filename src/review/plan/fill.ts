import { diffsIn, leaveOut, totalBytes, type Layout, type Pass, type Piece } from "./pass.ts";
import { groupRelated, type Group } from "./related.ts";
import { splitPiece } from "./split.ts";

export interface PassLimits {
  /** What an ordinary pass may hold: `maxChunkTokens`, or less if the window is smaller. */
  passBytes: number;
  /** What the model's window allows; a single file may take this much. */
  windowBytes: number;
  maxPasses: number;
}

/** Related files share a pass where that costs no file its place. When not all fit, rank alone decides who stays. */
export function fillPasses(ranked: Piece[], limits: PassLimits): Layout {
  const grouped = fillInOrder(keepTogether(groupRelated(ranked), limits), limits);
  if (grouped.leftOut.length === 0) return grouped;

  const byRank = fillInOrder(
    ranked.map((piece) => [piece]),
    limits,
  );
  const leftPaths = new Set(byRank.leftOut.map(({ diff }) => diff.path));
  const staying = ranked.filter((piece) => !piece.diffs.some(({ path }) => leftPaths.has(path)));
  const regrouped = fillInOrder(keepTogether(groupRelated(staying), limits), limits);
  const nothingCut = byRank.passes.every(({ pieces }) =>
    pieces.every((piece) => piece.diffs.every(({ path }) => !leftPaths.has(path))),
  );
  return nothingCut && regrouped.leftOut.length === 0 ? { ...regrouped, leftOut: byRank.leftOut } : byRank;
}

/** A pass to itself for each piece, or several if the window demands it. */
export function passesFor(piece: Piece, limits: PassLimits): Pass[] {
  const oversized = piece.bytes > limits.passBytes;
  return splitPiece(piece, limits.windowBytes).map((part) => ({ pieces: [part], oversized }));
}

export function keepFirst(passes: Pass[], maxPasses: number): Layout {
  const ordered = passes.length > maxPasses ? inFairOrder(passes, Math.floor(maxPasses / 2)) : passes;
  const beyond = ordered.slice(maxPasses).flatMap((pass) => pass.pieces);
  return {
    passes: ordered.slice(0, maxPasses),
    leftOut: leaveOut(beyond, { outcome: "skipped", reason: "max-chunks" }),
  };
}

/** So that no file starves the others, oversized ones take turns, and past their `share` they wait for all the rest. */
function inFairOrder(passes: Pass[], share: number): Pass[] {
  const partsSeen = new Map<string | undefined, number>();
  const turns = passes
    .filter(({ oversized }) => oversized)
    .map((pass) => {
      const path = diffsIn(pass.pieces)[0]?.path;
      const part = partsSeen.get(path) ?? 0;
      partsSeen.set(path, part + 1);
      return { pass, part };
    })
    .sort((a, b) => a.part - b.part)
    .map(({ pass }) => pass);
  const early = turns.slice(0, share);
  return [...passes.flatMap((pass) => (pass.oversized ? (early.shift() ?? []) : pass)), ...turns.slice(share)];
}

/** The largest bundles that fit a pass: a whole folder, else a file with its tests, else single files. */
function keepTogether(groups: Group[], { passBytes }: PassLimits): Piece[][] {
  const fits = (pieces: Piece[]): boolean => totalBytes(pieces) <= passBytes;
  return groups.flatMap((group) =>
    fits(group.flat()) ? [group.flat()] : group.flatMap((unit) => (fits(unit) ? [unit] : unit.map((piece) => [piece]))),
  );
}

/** Each bundle goes into the first pass that has room for it. */
function fillInOrder(bundles: Piece[][], limits: PassLimits): Layout {
  const passes: Pass[] = [];
  const open: { pass: Pass; freeBytes: number }[] = [];

  for (const bundle of bundles) {
    const bytes = totalBytes(bundle);
    const home = open.find(({ freeBytes }) => bytes <= freeBytes);
    if (home) {
      for (const piece of bundle) home.pass.pieces.push(piece);
      home.freeBytes -= bytes;
    } else if (bytes > limits.passBytes) {
      for (const pass of bundle.flatMap((piece) => passesFor(piece, limits))) passes.push(pass);
    } else if (open.length >= limits.maxPasses) {
      passes.push({ pieces: bundle, oversized: false });
    } else {
      const pass = { pieces: [...bundle], oversized: false };
      passes.push(pass);
      open.push({ pass, freeBytes: limits.passBytes - bytes });
    }
  }
  return keepFirst(passes, limits.maxPasses);
}
