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
import { isFilled, keepIndentation, type Site } from "./suggestion-indentation.ts";
import { isUnsafeText } from "./suggestion-text.ts";

const FENCED = /^\s*(`{3,}|~{3,})[^\n`]*\n(?:([^]*?)\n)?[ \t]*\1\s*$/;
const MAX_REPEATED_LINES = 20;
/** A longer file is parsed only near the suggestion, so that the cost of one does not grow with the file. */
const MAX_LINES_PARSED_WHOLE = 400;
const NEAR_LINES = 30;
const STATEMENT = /^(?!(?:else|elif|except|catch|finally|end|fi|done|esac)\b)[\w"]/;
const CLOSING = /^\s*(?:[}\])]|(?:end|fi|done|esac)\b)/;

/** Applies a suggestion in memory. Gives it back, tidied, if it is safe to offer as a one-click change; else null. */
export async function trySuggestion(
  codebase: Codebase,
  finding: Place & { snippet: string },
  suggestion: string,
): Promise<string | null> {
  // A notebook's lines are JSON, not the code that the model saw.
  if (finding.side === "LEFT" || isNotebook(finding.path) || withoutNotes(suggestion) !== suggestion) return null;
  const site = await siteOf(codebase, finding);
  if (!site || holdsMask(finding.snippet)) return null;

  const given = splitLines(unfence(suggestion, site));
  if (isUnsafeText(site.path, given.join("\n"), site.replaced.join("\n"))) return null;
  const lines = keepIndentation(given, site);
  if (!lines || sameLines(lines, site.replaced) || repeatsNeighbours(lines, site)) return null;
  const isBroken = await codebase.memo(["syntax", site, lines], () => breaksSyntax(lines, site));
  return isBroken ? null : lines.join("\n");
}

async function siteOf(codebase: Codebase, place: Place): Promise<Site | undefined> {
  const file = await openIfReadable(codebase, place.path, "RIGHT");
  const known = file ? { firstLine: 1, lines: file.lines } : hunkAround(codebase.files, place);
  if (!known) return undefined;
  const { firstLine, lines } = known;
  const [start, end] = [place.startLine - firstLine, place.endLine - firstLine + 1];
  if (start < 0 || end <= start || end > lines.length) return undefined;
  return { path: place.path, above: lines.slice(0, start), replaced: lines.slice(start, end), below: lines.slice(end) };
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

/** Models often include the lines round the range, which would then stand twice. */
function repeatsNeighbours(lines: string[], { above, replaced, below }: Site): boolean {
  const [fresh, old] = [lines.filter(isFilled), replaced.filter(isFilled)];
  const [before, after] = [
    above.slice(-2 * NEAR_LINES).filter(isFilled),
    below.slice(0, 2 * NEAR_LINES).filter(isFilled),
  ];
  for (let count = 1; count <= Math.min(fresh.length, MAX_REPEATED_LINES); count++) {
    const [start, end] = [fresh.slice(0, count), fresh.slice(-count)];
    if (sameCode(start, before.slice(-count)) && !sameCode(start, old.slice(0, count))) return true;
    if (sameCode(end, after.slice(0, count)) && !sameCode(end, old.slice(-count))) return true;
  }
  return false;
}

async function breaksSyntax(lines: string[], site: Site): Promise<boolean> {
  const { path, replaced } = site;
  const errorsWith = (middle: string[], { above, below }: Site): Promise<number | undefined> =>
    countSyntaxErrors(path, `${[...above, ...middle, ...below].join("\n")}\n`);
  if (site.above.length + site.below.length > MAX_LINES_PARSED_WHOLE) {
    const near = {
      ...site,
      above: outline(site.above.toReversed(), replaced, true).reverse(),
      below: outline(site.below, replaced, false),
    };
    if ((await errorsWith(replaced, near)) === 0) return (await errorsWith(lines, near)) !== 0;
  }
  const before = await errorsWith(replaced, site);
  if (before !== undefined && ((await errorsWith(lines, site)) ?? Infinity) > before) return true;
  // Where there is no grammar, or an old error may hide a new one, brackets are what can still be checked.
  return before !== 0 && !isProse(path) && bracketBalance(lines) !== bracketBalance(replaced);
}

/** Going away from the replaced lines: the near statements whole, then only what opens or closes a block round them. */
function outline(lines: string[], replaced: string[], upwards: boolean): string[] {
  const indentOf = (line: string): string => line.slice(0, line.search(/\S/));
  const shallower = (indent: string, line: string): string =>
    isFilled(line) && !line.startsWith(indent) ? indentOf(line) : indent;
  let indent = replaced.reduce(shallower, indentOf(replaced.find(isFilled) ?? "."));
  const cut = lines.findIndex((line, index) => {
    indent = shallower(indent, line);
    return index >= NEAR_LINES && STATEMENT.test(line.slice(indent.length));
  });
  if (cut === -1) return lines;

  const kept = lines.slice(0, upwards ? cut + 1 : cut);
  let needsHeading = false;
  for (const line of lines.slice(cut + 1)) {
    if (indent === "" && !needsHeading) break;
    if (line === "" || (line.startsWith(indent) && !needsHeading) || !isFilled(line)) continue;
    if (upwards || CLOSING.test(line)) kept.push(line);
    needsHeading = upwards && line.trim() === "{";
    indent = shallower(indent, line);
  }
  return kept;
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
