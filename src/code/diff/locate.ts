import type { FileDiff, LineRange, Side } from "../../core/change.ts";
import { splitLines } from "../../core/text.ts";
import { anchorIn } from "./anchor.ts";
import { type Unescape, UNESCAPES } from "./escaping.ts";
import { linesOf } from "./hunk.ts";
import { mapRange } from "./map-range.ts";
import { type Occurrence, type Search, searchFile } from "./occurrences.ts";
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
  /** `near`: code much like the quote is there, so the claim is probably real. `absent`: it looks invented. */
  cause: "absent" | "blank" | "ambiguous" | "near";
  detail: string;
}

interface Candidates {
  /** Nearest to the stated lines first. */
  places: Occurrence[];
  stated: LineRange | undefined;
}

/** The nearer of two places is taken only if the other is more than this many times as far from the stated line. */
const CLEARLY_FURTHER = 2;

/** A quote is near if a few neighbouring lines hold this share of its runs of four characters. */
const NEAR_SHARE = 0.65;
const MAX_NEAR_LINES = 30;

/** Places a finding. The quote decides; the stated lines only choose between equal places, and only if they are clear. */
export async function locateQuote(claim: QuoteClaim, where: QuotedFile): Promise<Located | Unlocated> {
  const candidates = await findCandidates(claim, where);
  if (!candidates) {
    if (!(await isNear(claim, where))) return nowhere(claim);
    return { found: false, cause: "near", detail: "The quote is not in the file, though code much like it is." };
  }
  const { places, stated } = candidates;
  const whole = places.filter(({ wholeLines }) => wholeLines);
  const place = clearlyNearest(places, stated) ?? clearlyNearest(whole, stated);
  if (!place) {
    return {
      found: false,
      cause: "ambiguous",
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
  return quote.trim() === ""
    ? { found: false, cause: "blank", detail: "The quote is blank." }
    : { found: false, cause: "absent", detail: "The quote is not in the file." };
}

/** The most literal match wins, unless the quote in another escaping stands on the very line stated. */
async function findCandidates(claim: QuoteClaim, where: QuotedFile): Promise<Candidates | undefined> {
  let best: Candidates | undefined;
  for (const [index, unescape] of UNESCAPES.entries()) {
    const found = await findUnescaped(claim, where, unescape);
    if (!found) continue;
    // A suggestion written beside a wrongly escaped quote is wrongly escaped too.
    if (index > 0) for (const place of found.places) place.verbatim = false;
    if (isOnStatedLine(found)) return found;
    best ??= found;
  }
  return best;
}

async function findUnescaped(
  claim: QuoteClaim,
  { file, read }: QuotedFile,
  unescape: Unescape,
): Promise<Candidates | undefined> {
  const readings = readingsOf(claim.quote, unescape);
  if (readings.length === 0) return undefined;
  const { hunks, acrossSides, inText } = searchFile(file, unescape);
  const shown = firstFound(claim, readings, (side) => [hunks[side], hunks[otherSide(side)], acrossSides]);
  if (shown && isOnStatedLine(shown)) return shown;

  const inWholeFile = async (side: Side): Promise<Candidates | undefined> => {
    const search = inText((await read(side)) ?? "", side);
    return firstFound(claim, readings, () => [search]);
  };
  const elsewhere = await inWholeFile(claim.side);
  // The hunks are preferred, unless the quote and its line number agree on another place.
  if (elsewhere && isOnStatedLine(elsewhere)) return elsewhere;
  return shown ?? elsewhere ?? (file && (await inWholeFile(otherSide(claim.side))));
}

async function isNear({ quote, side }: QuoteClaim, { file, read }: QuotedFile): Promise<boolean> {
  const runsOf = (line: string): string[] => {
    // Without all that escaping may change.
    const code = line.replace(/&#?\w+;|[\s\\"'`&<>]/g, "").toLowerCase();
    return Array.from({ length: Math.max(0, code.length - 3) }, (_, start) => code.slice(start, start + 4));
  };
  const quoted = splitLines(quote).slice(0, MAX_NEAR_LINES);
  const wanted = new Set(quoted.flatMap((line) => runsOf(line.replace(/^[\s\d+|:-]+/, ""))));
  const shown = file?.hunks.flatMap((hunk) => [...linesOf(hunk)].map(({ text }) => text)) ?? [];
  const lines = [...shown, ...splitLines((await read(side)) ?? "")];
  const shared = lines.map((line) => runsOf(line).filter((run) => wanted.has(run)));
  const sharedFrom = (start: number): number => new Set(shared.slice(start, start + quoted.length + 1).flat()).size;
  return shared.some((runs, start) => runs.length > 0 && sharedFrom(start) >= NEAR_SHARE * wanted.size);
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
