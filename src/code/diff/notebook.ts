import { diffArrays } from "diff";
import { visit } from "jsonc-parser";
import type { FileDiff, Hunk, Side } from "../../core/change.ts";
import type { DiffLine } from "./hunk.ts";
import { notesFor } from "./line-notes.ts";
import { emptyContent } from "./read-hunks.ts";
import { linesOn, numberOn } from "./sides.ts";
import { contentOf, hunksOf, sliceDiff } from "./slice.ts";
import { CONTEXT_LINES, MAX_EDITED_LINES } from "./versions.ts";

/** A line of a notebook's file that holds source, or that opens a cell. */
interface SourceLine {
  number: number;
  text: string;
  cellType: string;
}

/** Parts the lines of source that share one line of the file, as in a notebook saved without line breaks. */
export const INNER_LINE_BREAK = "\u2028";

/** A cell's source is four levels deep, whether a level is one space, two, four or a tab. Outputs lie deeper. */
const SOURCE_ENTRY = /^(?: {4}| {8}| {16}|\t{4}|\s*"source": ?)(".*"),?\s*$/s;

export function isNotebook(path: string): boolean {
  return /\.ipynb$/i.test(path);
}

/** The cells' source, each line where it is in the file, with all other lines blank. Broken JSON stays as it is. */
export function notebookText(json: string): string {
  const lines = readSource(json);
  if (!lines) return json;
  return lines.map(({ number, text }, index) => "\n".repeat(number - (lines[index - 1]?.number ?? 1)) + text).join("");
}

/** The change to the cells' source, on the file's real lines. Without the two versions, as far as the hunks show it. */
export function diffNotebook(file: FileDiff, before: string | undefined, after: string | undefined): FileDiff {
  const isWhole = before !== undefined && after !== undefined;
  if (!isWhole && file.unavailable) return file;
  const [old, current] = isWhole
    ? [readSource(before), readSource(after)]
    : [shownSource(file, "LEFT"), shownSource(file, "RIGHT")];
  if (!current) return file;

  const { unavailable: _, ...header } = file;
  const hunks = diffSource(old ?? [], current);
  if (!hunks) return { ...header, ...emptyContent(), jsonHunks: file.hunks, unavailable: "too-large" };
  const cells = { ...header, ...contentOf(hunks), jsonHunks: file.hunks };
  return sliceDiff(cells, ({ marker }) => marker !== " ", CONTEXT_LINES);
}

/** Undefined for what is no notebook. */
function readSource(json: string): SourceLine[] | undefined {
  const lines: SourceLine[] = [];
  let cellType = "";
  let isValid = json === "" || json.includes('"cells"');
  visit(json, {
    onError: () => void (isValid &&= json === ""),
    onLiteralValue(value: unknown, _offset, _length, lineIndex, _column, getPath) {
      const path = getPath();
      // The third format has its cells in worksheets, and calls their source `input`.
      const [list, , key] = path[0] === "worksheets" ? path.slice(2) : path;
      if (list !== "cells" || typeof value !== "string") return;
      if (key === "cell_type") cellType = value;
      else if (key !== "source" && key !== "input") return;
      const text = key === "cell_type" ? `# %% [${value}]` : asOneLine(value);
      const last = lines.at(-1);
      if (last?.number === lineIndex + 1) last.text += INNER_LINE_BREAK + text;
      else lines.push({ number: lineIndex + 1, text, cellType });
    },
  });
  return isValid ? lines : undefined;
}

/** Undefined if the hunks show lines that are no JSON, such as the markers of a conflict. */
function shownSource(file: FileDiff, side: Side): SourceLine[] | undefined {
  const shown = file.hunks.flatMap((hunk) => linesOn(side, hunk));
  if (shown.some(({ text }) => /^[^\s"{}[\]]/.test(text))) return undefined;
  if (shown.length === 1 && shown[0]?.text.startsWith('{"')) return readSource(shown[0].text);
  return shown.flatMap((line) => {
    const strings: unknown[] = [];
    visit(SOURCE_ENTRY.exec(line.text)?.[1] ?? "", {
      onLiteralValue: (value: unknown) => void strings.push(value),
      onError: () => void strings.push(undefined),
    });
    const [value] = strings;
    if (strings.length !== 1 || typeof value !== "string") return [];
    return { number: numberOn(side, line), text: asOneLine(value), cellType: "" };
  });
}

function asOneLine(source: string): string {
  return source.replace(/\r?\n$/, "").replace(/\r?\n/g, INNER_LINE_BREAK);
}

/** A hunk ends wherever the numbers of a side jump, so that each line keeps its own. */
function diffSource(old: SourceLine[], current: SourceLine[]): Hunk[] | undefined {
  const textsOf = (lines: SourceLine[]): string[] => lines.map(({ text }) => text);
  const edits =
    old.length > 0 && current.length > 0
      ? diffArrays(textsOf(old), textsOf(current), { maxEditLength: MAX_EDITED_LINES })
      : [{ added: old.length === 0, removed: current.length === 0, value: textsOf([...old, ...current]) }];
  if (!edits) return undefined;

  const runs: { cellType: string; lines: DiffLine[] }[] = [];
  let [oldIndex, newIndex, nextOld, nextNew] = [0, 0, 1, 1];
  for (const { added, removed, value } of edits) {
    for (const text of value) {
      const [from, to] = [added ? undefined : old[oldIndex++], removed ? undefined : current[newIndex++]];
      const [oldLine, newLine] = [from?.number ?? nextOld, to?.number ?? nextNew];
      if (runs.length === 0 || oldLine !== nextOld || newLine !== nextNew) {
        runs.push({ cellType: (to ?? from)?.cellType ?? "", lines: [] });
      }
      runs.at(-1)?.lines.push({ marker: added ? "+" : removed ? "-" : " ", text, oldLine, newLine });
      [nextOld, nextNew] = [oldLine + (from ? 1 : 0), newLine + (to ? 1 : 0)];
    }
  }
  return runs
    .flatMap(({ cellType, lines }) => hunksOf(lines, `${cellType} cell`.trim()))
    .map((hunk) => ({ ...hunk, ...notesFor(hunk, hunk.body.replaceAll(INNER_LINE_BREAK, " ")) }));
}
