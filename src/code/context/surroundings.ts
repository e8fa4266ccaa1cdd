import type { FileDiff, LineRange, Side } from "../../core/change.ts";
import { byteLength } from "../../core/tokens.ts";
import { declarationsAround } from "../syntax/declaration.ts";
import { inTurns } from "./budget.ts";
import {
  changedRanges,
  changedSymbols,
  mayChangeSymbols,
  type ChangedSymbol,
  type OutlinedFile,
} from "./changed-symbols.ts";
import { openIfReadable, type Codebase } from "./codebase.ts";
import { bytesOfLines, numberedLines, renderLines, type NumberedLine } from "./excerpt.ts";
import { headerLines } from "./fit.ts";
import { isProse, remotenessOf } from "./paths.ts";
import { describeUses, isWorthSearching, MAX_SYMBOLS } from "./symbol-uses.ts";

/** The most of the budget that the list of uses may take. */
const USES_SHARE = 1 / 3;
/** Parsing is most of what a pass costs us. Past this many characters, indentation has to do. */
const PARSED_LENGTH_A_PASS = 600_000;
/** No budget holds context for more, and each file read is also scanned for secrets. */
const MAX_FILES = 60;
const MAX_RANGES_A_FILE = 200;
const GAP_BYTES = byteLength("…\n");

/** Lines that are shown together or not at all. */
interface Piece {
  path: string;
  lines: NumberedLine[];
}

interface Study {
  headers: Piece[];
  bodies: Piece[];
  symbols: ChangedSymbol[];
}

/** Opens a file and charges the allowance for it. It is parsed only when the result is called. */
type Outliner = (path: string, side: Side) => Promise<(() => Promise<OutlinedFile>) | undefined>;

/**
 * What the finder needs beyond the diff of `files`: the signatures round each edit, the rest of each function that fits,
 * and unchanged uses of the names that changed. No line that the diff shows is repeated.
 */
export async function describeSurroundings(codebase: Codebase, files: FileDiff[], maxBytes: number): Promise<string> {
  if (maxBytes <= 0) return "";
  return codebase.memo(["surroundings", files, maxBytes], () => describe(codebase, files, maxBytes));
}

async function describe(codebase: Codebase, files: FileDiff[], maxBytes: number): Promise<string> {
  const edited = files
    .filter(({ status, hunks, path }) => status !== "added" && hunks.length > 0 && !isProse(path))
    .sort((a, b) => remotenessOf(a.path) - remotenessOf(b.path))
    .slice(0, MAX_FILES);

  // Read side by side, but parsed in order, so that the same files always come within the allowance.
  await Promise.all(
    edited.filter(({ status }) => status !== "deleted").map(({ path }) => openIfReadable(codebase, path, "RIGHT")),
  );
  const outlined = createOutliner(codebase);
  const studies: Study[] = [];
  const symbols: ChangedSymbol[] = [];
  for (const diff of edited) {
    const each = await study(diff, outlined, symbols.length < MAX_SYMBOLS);
    studies.push(each);
    symbols.push(...each.symbols.filter(isWorthSearching).slice(0, MAX_SYMBOLS - symbols.length));
  }

  const uses = await describeUses(codebase, symbols, files, Math.floor(maxBytes * USES_SHARE));
  // The short functions first, so that one long one cannot crowd out many.
  const bodies = studies.flatMap((each) => each.bodies).sort((a, b) => a.lines.length - b.lines.length);
  const pieces = [...inTurns(studies.map(({ headers }) => headers)), ...bodies];
  const chosen = choose(pieces, maxBytes - byteLength(uses));
  const sections = [...new Set(files.map(({ path }) => path))].flatMap((path) => {
    const lines = [...(chosen.get(path)?.values() ?? [])].sort((a, b) => a.line - b.line);
    return lines.length > 0 ? `${path}\n${renderLines(lines)}` : [];
  });
  return [...sections, uses].filter(Boolean).join("\n\n");
}

function createOutliner(codebase: Codebase): Outliner {
  let allowance = PARSED_LENGTH_A_PASS;
  const parsedPaths = new Map<string, boolean>();
  return async (path, side) => {
    const file = await openIfReadable(codebase, path, side);
    if (!file) return undefined;
    // Both sides of a file are outlined in the same way, or their differences would look like edits.
    const parse = parsedPaths.get(path) ?? file.text.length <= allowance;
    parsedPaths.set(path, parse);
    if (parse) allowance -= file.text.length;
    return async () => ({ file, outline: await (parse ? file.outline() : file.roughOutline()) });
  };
}

async function study(diff: FileDiff, outlined: Outliner, wantsSymbols: boolean): Promise<Study> {
  const after = diff.status === "deleted" ? undefined : await (await outlined(diff.path, "RIGHT"))?.();
  const needsBefore = after
    ? diff.status !== "copied" && mayChangeSymbols(diff, after.outline)
    : diff.status === "deleted";
  const before = needsBefore ? await outlined(diff.path, "LEFT") : undefined;
  const symbols = before && wantsSymbols ? changedSymbols(diff.path, await before(), after) : [];
  return { symbols, ...(after ? piecesOf(diff, after) : { headers: [], bodies: [] }) };
}

function piecesOf(diff: FileDiff, { file, outline }: OutlinedFile): Omit<Study, "symbols"> {
  const isHidden = ({ line }: NumberedLine): boolean =>
    !diff.hunks.some(({ newStart, newCount }) => newStart <= line && line < newStart + newCount);
  const piece = (lines: NumberedLine[]): Piece => ({ path: diff.path, lines: lines.filter(isHidden) });

  // A run of edits may begin in one function and end in another.
  const ends = changedRanges(diff)
    .slice(0, MAX_RANGES_A_FILE)
    .flatMap(([first, last]): LineRange[] =>
      isAdded(diff, first)
        ? [
            [first, first],
            [last, last],
          ]
        : [[first, last]],
    );
  const chains = ends.map((range) => declarationsAround(outline, range));
  const functions = new Set(chains.flatMap((chain) => chain.filter(({ kind }) => kind === "function")));
  return {
    headers: chains.map((chain) => piece(headerLines(file, chain))).filter(({ lines }) => lines.length > 0),
    bodies: [...functions].map(({ firstLine, lastLine }) => piece(numberedLines(file, [firstLine, lastLine]))),
  };
}

function isAdded({ addedRanges }: FileDiff, line: number): boolean {
  return addedRanges.some(([first, last]) => first <= line && line <= last);
}

/** Takes each piece in turn if its lines still fit. By path, then by line. */
function choose(pieces: Piece[], maxBytes: number): Map<string, Map<number, NumberedLine>> {
  const chosen = new Map<string, Map<number, NumberedLine>>();
  let room = maxBytes;
  for (const { path, lines } of pieces) {
    const taken = chosen.get(path) ?? new Map<number, NumberedLine>();
    const fresh = lines.filter(({ line }) => !taken.has(line));
    const gaps = fresh.filter(({ line }, index) => fresh[index - 1]?.line !== line - 1).length;
    const bytes = bytesOfLines(fresh) + gaps * GAP_BYTES + (taken.size === 0 ? byteLength(`${path}\n\n`) : 0);
    if (fresh.length === 0 || bytes > room) continue;
    room -= bytes;
    for (const line of fresh) taken.set(line.line, line);
    chosen.set(path, taken);
  }
  return chosen;
}
