import type { FileDiff, LineRange, Side } from "../../core/change.ts";
import { anchorIn } from "./anchor.ts";
import { mapRange } from "./map-range.ts";
import { type Occurrence, type Search, searchAcrossSides, searchHunks, searchText } from "./occurrences.ts";
import { type Reading, readingsOf } from "./quote.ts";
import { otherSide } from "./sides.ts";

export interface QuoteClaim {
  side: Side;
  startLine: number | undefined;
  endLine: number | undefined;
  quote: string;
}

export interface QuotedFile {
  /** Undefined for a file that the change leaves alone. */
  file: FileDiff | undefined;
  read: (side: Side) => Promise<string | undefined>;
}

export interface Located {
  found: true;
  side: Side;
  startLine: number;
  endLine: number;
  /** The real lines, not the quote. */
  snippet: string;
  inDiff: boolean;
  /** False when the lines are not just the claimed ones, so that a suggestion for them is unsafe. */
  exact: boolean;
}

export interface Unlocated {
  found: false;
  detail: string;
}

interface Candidates {
  /** Nearest to the stated lines first. */
  places: Occurrence[];
  stated: LineRange | undefined;
}

/** The nearer of two places is taken only if the other is more than this many times as far from the stated line. */
const CLEARLY_FURTHER = 2;

/** Places a finding. The quote decides; the stated lines only choose between equal places, and only if they are clear. */
export async function locateQuote(claim: QuoteClaim, where: QuotedFile): Promise<Located | Unlocated> {
  const candidates = await findCandidates(claim, where);
  if (!candidates) return nowhere(claim);
  const { places, stated } = candidates;
  const whole = places.filter(({ wholeLines }) => wholeLines);
  const place = clearlyNearest(places, stated) ?? clearlyNearest(whole, stated);
  if (!place) {
    return {
      found: false,
      detail: `The quote stands in ${places.length} places, and the line number fits none clearly.`,
    };
  }
  const located = describe(place, claim, where.file);
  return where.file ? onNewSideIfUnchanged(clamp(located, where.file), where.file) : located;
}

/** Checks cited code. Equal places prove the same thing, so the nearest will do, and it is shown whole. */
export async function locateEvidence(claim: QuoteClaim, where: QuotedFile): Promise<Located | Unlocated> {
  const place = (await findCandidates(claim, where))?.places[0];
  return place ? describe(place, claim, where.file) : nowhere(claim);
}

function nowhere({ quote }: QuoteClaim): Unlocated {
  return { found: false, detail: quote.trim() === "" ? "The quote is blank." : "The quote is not in the file." };
}

async function findCandidates(claim: QuoteClaim, { file, read }: QuotedFile): Promise<Candidates | undefined> {
  const readings = readingsOf(claim.quote);
  if (readings.length === 0) return undefined;
  const hunks = { LEFT: searchHunks(file, "LEFT"), RIGHT: searchHunks(file, "RIGHT") };
  const acrossSides = searchAcrossSides(file);
  const shown = firstFound(claim, readings, (side) => [hunks[side], hunks[otherSide(side)], acrossSides]);
  if (shown && isOnStatedLine(shown)) return shown;

  const searchFile = async (side: Side): Promise<Candidates | undefined> => {
    const search = searchText(await read(side), side);
    return firstFound(claim, readings, () => [search]);
  };
  const elsewhere = await searchFile(claim.side);
  // The hunks are preferred, unless the quote and its line number agree on another place.
  if (elsewhere && isOnStatedLine(elsewhere)) return elsewhere;
  return shown ?? elsewhere ?? (file && (await searchFile(otherSide(claim.side))));
}

/** The places of the most literal reading that stands anywhere, from the first search that finds it. */
function firstFound(
  claim: QuoteClaim,
  readings: Reading[],
  searches: (side: Side) => Search[],
): Candidates | undefined {
  for (const reading of readings) {
    const start = claim.startLine ?? claim.endLine ?? reading.line;
    const stated: LineRange | undefined =
      start === undefined ? undefined : [start, Math.max(start, claim.endLine ?? 0)];
    for (const search of searches(reading.side ?? claim.side)) {
      const places = search(reading).sort((a, b) => distance(a, stated) - distance(b, stated));
      if (places.length > 0) return { places, stated };
    }
  }
  return undefined;
}

function isOnStatedLine({ places, stated }: Candidates): boolean {
  return places[0]?.startLine === stated?.[0];
}

/** In lines. Starting on the stated line is nearer than merely overlapping the stated range. */
function distance({ startLine, lines }: Occurrence, stated: LineRange | undefined): number {
  if (!stated || startLine === stated[0]) return 0;
  return 0.5 + Math.max(0, startLine - stated[1], stated[0] - (startLine + lines.length - 1));
}

function clearlyNearest([nearest, next]: Occurrence[], stated: LineRange | undefined): Occurrence | undefined {
  if (!nearest || !next) return nearest;
  return distance(next, stated) > CLEARLY_FURTHER * distance(nearest, stated) ? nearest : undefined;
}

function describe(
  { side, startLine, lines, verbatim, wholeLines }: Occurrence,
  claim: QuoteClaim,
  file?: FileDiff,
): Located {
  const endLine = startLine + lines.length - 1;
  const { startLine: claimedStart = startLine, endLine: claimedEnd = claimedStart + lines.length - 1 } = claim;
  // Numbers that are right about the place but not about the length leave open which lines a suggestion replaces.
  const lengthInDoubt =
    claimedStart <= endLine && claimedEnd >= startLine && claimedEnd - claimedStart !== endLine - startLine;
  return {
    found: true,
    side,
    startLine,
    endLine,
    snippet: lines.join("\n"),
    inDiff: file !== undefined && anchorIn(file, { path: file.path, side, startLine, endLine }) !== undefined,
    exact: verbatim && wholeLines && !lengthInDoubt,
  };
}

function clamp(located: Located, file: FileDiff): Located {
  const anchor = anchorIn(file, { ...located, path: file.path });
  if (!anchor || (anchor.startLine === located.startLine && anchor.endLine === located.endLine)) return located;
  const { startLine, endLine } = anchor;
  const lines = located.snippet.split("\n").slice(startLine - located.startLine, endLine - located.startLine + 1);
  return { ...located, startLine, endLine, snippet: lines.join("\n"), exact: false };
}

/** Forges and readers alike look for a line that still exists in the new file. */
function onNewSideIfUnchanged(located: Located, file: FileDiff): Located {
  if (located.side === "RIGHT") return located;
  const { range, touched } = mapRange(file, [located.startLine, located.endLine], "LEFT");
  return touched ? located : { ...located, side: "RIGHT", startLine: range[0], endLine: range[1] };
}
