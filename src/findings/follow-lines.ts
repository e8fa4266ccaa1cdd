import type { FileDiff, LineRange, Side } from "../core/change.ts";
import { ReticleError } from "../core/error.ts";
import type { Place } from "../core/finding.ts";
import { linesOf } from "../code/diff/hunk.ts";
import { splitLines } from "../core/text.ts";
import { mapRange } from "../code/diff/map-range.ts";
import { findLines } from "./find-lines.ts";

/** The usual fix is a guard just above the faulty line, which itself stays as it was. */
const NEARBY_LINES = 3;
/** Shorter code turns up in other files by chance. */
const MIN_DISTINCTIVE_LENGTH = 16;

/** Some lines, with the text that they had. */
export interface Spot extends Place {
  snippet: string;
  /** They were among the lines that the change shows. */
  inDiff?: boolean;
  linesAbove?: string;
}

export interface Followed {
  place: Place;
  /** The code there, or next to it, may have changed. */
  touched: boolean;
  /** The same text was found again, though nothing is known of the code around it. */
  isIntact?: boolean;
}

export interface FileReader {
  /** The change's whole diff. */
  files: FileDiff[];
  read(path: string, side: Side): Promise<string | undefined>;
}

/** Follows lines of the last head through what was pushed since. */
export async function followThroughPush(spot: Spot, pushed: FileDiff[], reader: FileReader): Promise<Followed> {
  const file =
    pushed.find(({ status, oldPath }) => status === "renamed" && oldPath === spot.path) ??
    pushed.find(({ path }) => path === spot.path);
  if (!file) return { place: spot, touched: false };
  if (file.status === "deleted" || file.unavailable) return followByText({ ...spot, path: file.path }, reader);

  const { range, touched } = mapRange(file, [spot.startLine, spot.endLine], "LEFT");
  const place: Place = { path: file.path, side: "RIGHT", startLine: range[0], endLine: range[1] };
  if (touched) return { place: (await findMoved(spot, pushed, reader)) ?? place, touched };
  const nearby: LineRange = [Math.max(1, spot.startLine - NEARBY_LINES), spot.endLine + NEARBY_LINES];
  return { place, touched: mapRange(file, nearby, "LEFT").touched };
}

/** For when no diff leads here from the old lines, as after a force-push. */
export async function followByText(spot: Spot, reader: FileReader): Promise<Followed> {
  const renamed = reader.files.find(({ status, oldPath }) => status === "renamed" && oldPath === spot.path);
  const path = renamed?.path ?? spot.path;
  const text = await reader.read(path, spot.side);
  if (text === undefined) {
    const elsewhere = spot.side === "RIGHT" ? await findUnderNewName(spot, reader) : undefined;
    if (!elsewhere && spot.side === "RIGHT" && reader.files.some(({ unavailable }) => unavailable === "unreadable")) {
      throw new ReticleError("forge", `The lines of ${path} may have moved to a file that cannot be read.`);
    }
    return { place: elsewhere ?? spot, touched: true };
  }
  // Once changed lines are rewritten, their likeness in code that the change leaves alone is another piece of code.
  const hunks =
    spot.inDiff && spot.side === "RIGHT" ? (reader.files.find((file) => file.path === path)?.hunks ?? []) : undefined;
  const mayStartAt = (line: number): boolean =>
    hunks?.some(({ newStart, newCount }) => newStart <= line && line < newStart + newCount) ?? true;
  const own = findLines(text, spot.snippet, spot.startLine, mayStartAt);
  const { linesAbove = "" } = spot;
  const above = findLines(text, linesAbove, spot.startLine);
  const isRewritten = above !== undefined && above.similarity > (own?.similarity ?? 0);
  const startLine = isRewritten ? above.startLine + linesAbove.split("\n").length : (own?.startLine ?? spot.startLine);
  return { place: placeAt({ ...spot, path }, startLine, text), touched: true, isIntact: own?.similarity === 1 };
}

/** Code that was moved rather than changed, within its file or to another. */
async function findMoved(spot: Spot, pushed: FileDiff[], reader: FileReader): Promise<Place | undefined> {
  const own = pushed.filter(({ path }) => path === spot.path);
  return (await findAmongAdded(spot, [...new Set([...own, ...(isDistinctive(spot) ? pushed : [])])], reader))[0];
}

/** A file that the change itself added leaves no sign of a rename. Short code must then leave no doubt. */
async function findUnderNewName(spot: Spot, reader: FileReader): Promise<Place | undefined> {
  const places = await findAmongAdded(spot, reader.files, reader);
  const unmoved = places.filter(({ startLine }) => startLine === spot.startLine);
  const likeliest = unmoved.length > 0 ? unmoved : places;
  return likeliest.length === 1 || isDistinctive(spot) ? likeliest[0] : undefined;
}

function isDistinctive({ snippet }: Spot): boolean {
  return snippet.trim().length >= MIN_DISTINCTIVE_LENGTH;
}

/** At most one place in each file. */
async function findAmongAdded(spot: Spot, files: FileDiff[], reader: FileReader): Promise<Place[]> {
  const firstLine = splitLines(spot.snippet)[0]?.trim();
  const places: Place[] = [];
  for (const file of files) {
    const starts = new Set<number>();
    for (const hunk of file.hunks) {
      for (const { marker, text, newLine } of linesOf(hunk)) {
        if (marker === "+" && text.trim() === firstLine) starts.add(newLine);
      }
    }
    const text = starts.size > 0 ? await reader.read(file.path, "RIGHT") : undefined;
    const match = text && findLines(text, spot.snippet, spot.startLine, (line) => starts.has(line));
    if (match && match.similarity === 1) places.push(placeAt({ ...spot, path: file.path }, match.startLine, text));
  }
  return places;
}

function placeAt({ path, side, startLine, endLine }: Place, newStart: number, text: string): Place {
  const lastLine = Math.max(1, splitLines(text).length);
  const within = (line: number): number => Math.min(line, lastLine);
  return { path, side, startLine: within(newStart), endLine: within(newStart + endLine - startLine) };
}
