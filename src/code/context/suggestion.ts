import type { FileDiff } from "../../core/change.ts";
import type { Place } from "../../core/finding.ts";
import { linesOf } from "../diff/hunk.ts";
import { withoutNotes } from "../diff/line-notes.ts";
import { isNotebook } from "../diff/notebook.ts";
import { splitLines } from "../../core/text.ts";
import { holdsMask } from "../secrets/mask.ts";
import { countSyntaxErrors } from "../syntax/errors.ts";
import { openIfReadable, type Codebase } from "./codebase.ts";
import { isProse } from "./paths.ts";

/** The lines that a suggestion replaces, with all that is known of the file on either side. */
interface Site {
  above: string[];
  replaced: string[];
  below: string[];
}

const FENCED = /^\s*(`{3,}|~{3,})[^\n`]*\n(?:([^]*?)\n)?[ \t]*\1\s*$/;
const MAX_REPEATED_LINES = 20;

/** Applies a suggestion in memory. Gives it back, tidied, if it is safe to offer as a one-click change; else null. */
export async function trySuggestion(
  codebase: Codebase,
  finding: Place & { snippet: string },
  suggestion: string,
): Promise<string | null> {
  // A notebook's lines are JSON, not the code that the model saw.
  if (finding.side === "LEFT" || isNotebook(finding.path) || withoutNotes(suggestion) !== suggestion) return null;
  const site = await siteOf(codebase, finding);
  if (!site || [suggestion, finding.snippet, ...site.replaced].some((text) => holdsMask(text))) return null;

  const lines = keepIndentation(splitLines(unfence(suggestion, site)), site.replaced);
  if (!lines || sameLines(lines, site.replaced) || repeatsNeighbours(lines, site)) return null;
  return (await breaksSyntax(finding.path, lines, site)) ? null : lines.join("\n");
}

async function siteOf(codebase: Codebase, place: Place): Promise<Site | undefined> {
  const file = await openIfReadable(codebase, place.path, "RIGHT");
  const known = file ? { firstLine: 1, lines: file.lines } : hunkAround(codebase.files, place);
  if (!known) return undefined;
  const { firstLine, lines } = known;
  const [start, end] = [place.startLine - firstLine, place.endLine - firstLine + 1];
  if (start < 0 || end <= start || end > lines.length) return undefined;
  return { above: lines.slice(0, start), replaced: lines.slice(start, end), below: lines.slice(end) };
}

function hunkAround(files: FileDiff[], { path, startLine }: Place): { firstLine: number; lines: string[] } | undefined {
  const hunk = files.find((file) => file.path === path)?.hunks.findLast(({ newStart }) => newStart <= startLine);
  return (
    hunk && {
      firstLine: hunk.newStart,
      lines: [...linesOf(hunk)].filter(({ marker }) => marker !== "-").map(({ text }) => text),
    }
  );
}

/** A fence is the model's wrapping, unless the replaced lines are a fenced block themselves. */
function unfence(suggestion: string, { replaced }: Site): string {
  const text = suggestion.replaceAll("\r\n", "\n");
  const fenced = FENCED.test(replaced.join("\n")) ? null : FENCED.exec(text);
  return fenced ? (fenced[2] ?? "") : text;
}

/** The lines at the depth of those that they replace, or undefined if that would take a guess. */
function keepIndentation(lines: string[], replaced: string[]): string[] | undefined {
  if (lines.length === 0) return lines;
  const [wanted, given] = [indentsOf(replaced), indentsOf(lines)];
  const [opening] = wanted;
  if (given.length === 0) return undefined;
  if (opening === undefined) return lines;

  const restored =
    given[0] === "" && lostIndentEverywhere(lines, opening)
      ? lines.map((line) => line.trim() && opening + line)
      : lines;
  const indents = indentsOf(restored);
  const shallowest = wanted.reduce((least, indent) => Math.min(least, indent.length), Infinity);
  const mixesTabs = opening !== "" && indents.some((indent) => indent !== "" && indent[0] !== opening[0]);
  return indents[0] === opening && !mixesTabs && indents.every(({ length }) => length >= shallowest)
    ? restored
    : undefined;
}

/** As opposed to the first line alone having been trimmed, in which case the others are still at least that deep. */
function lostIndentEverywhere(lines: string[], indent: string): boolean {
  const later = indentsOf(lines).slice(1);
  if (later.length === 0 || later.some(({ length }) => length < indent.length)) return true;
  return later[0] === indent && (lines[0] ?? "").trimEnd().endsWith(":");
}

function indentsOf(lines: string[]): string[] {
  return lines.filter(isFilled).map((line) => line.slice(0, line.length - line.trimStart().length));
}

/** Models often include the lines round the range, which would then stand twice. */
function repeatsNeighbours(lines: string[], { above, replaced, below }: Site): boolean {
  const [fresh, old] = [lines.filter(isFilled), replaced.filter(isFilled)];
  const [before, after] = [above.filter(isFilled), below.filter(isFilled)];
  for (let count = 1; count <= Math.min(fresh.length, MAX_REPEATED_LINES); count++) {
    const [start, end] = [fresh.slice(0, count), fresh.slice(-count)];
    if (sameCode(start, before.slice(-count)) && !sameCode(start, old.slice(0, count))) return true;
    if (sameCode(end, after.slice(0, count)) && !sameCode(end, old.slice(-count))) return true;
  }
  return false;
}

async function breaksSyntax(path: string, lines: string[], { above, replaced, below }: Site): Promise<boolean> {
  const errorsWith = (middle: string[]): Promise<number | undefined> =>
    countSyntaxErrors(path, `${[...above, ...middle, ...below].join("\n")}\n`);
  const before = await errorsWith(replaced);
  if (before !== undefined && ((await errorsWith(lines)) ?? Infinity) > before) return true;
  // Where there is no grammar, or an old error may hide a new one, brackets are what can still be checked.
  return before !== 0 && !isProse(path) && bracketBalance(lines) !== bracketBalance(replaced);
}

function bracketBalance(lines: string[]): string {
  const code = lines.join("\n");
  const count = (bracket: string): number => code.split(bracket).length;
  return [count("(") - count(")"), count("[") - count("]"), count("{") - count("}")].join();
}

function sameLines(a: string[], b: string[]): boolean {
  return a.length === b.length && a.every((line, index) => line.trimEnd() === b[index]?.trimEnd());
}

/** Depth tells one closing bracket or `end` from another; other lines are the same at any depth. */
function sameCode(a: string[], b: string[]): boolean {
  const essence = (line: string): string => (/^\s*(\W*|end|fi|done)\s*$/.test(line) ? line : line.trim());
  return sameLines(a.map(essence), b.map(essence));
}

function isFilled(line: string): boolean {
  return line.trim() !== "";
}
