import type { FileDiff, Hunk } from "../../core/change.ts";
import { linesOf } from "./hunk.ts";
import { showNote } from "./line-notes.ts";
import { INNER_LINE_BREAK } from "./notebook.ts";
import { byteLength } from "../../core/tokens.ts";

/** A diff as models see it: each line carries its own number, so that nobody has to count. */
export function renderDiff(file: FileDiff): string {
  const lines = [headerOf(file)];
  for (const hunk of file.hunks) {
    lines.push(headingOf(hunk));
    for (const { marker, text, oldLine, newLine, note } of linesOf(hunk)) {
      const gutter = `${marker}${marker === "-" ? oldLine : newLine} `;
      const code = file.jsonHunks ? text.replaceAll(INNER_LINE_BREAK, `\n${gutter}`) : text;
      lines.push(gutter + code + showNote(note));
    }
  }
  return `${lines.join("\n")}\n`;
}

/** A close upper bound on the size of `renderDiff`, without building the text. */
export function renderedBytes(file: FileDiff): number {
  return file.hunks.reduce((bytes, hunk) => bytes + renderedHunkBytes(hunk), byteLength(headerOf(file)) + 1);
}

export function renderedHunkBytes(hunk: Hunk): number {
  let lineCount = hunk.body.split(INNER_LINE_BREAK).length - 1;
  for (let at = hunk.body.indexOf("\n"); at !== -1; at = hunk.body.indexOf("\n", at + 1)) lineCount++;
  const notes = Object.values(hunk.notes ?? {})
    .map(showNote)
    .join("");
  return byteLength(headingOf(hunk) + notes) + 1 + byteLength(hunk.body) + lineCount * gutterBytes(hunk);
}

export function gutterBytes(hunk: Hunk): number {
  return String(Math.max(hunk.oldStart + hunk.oldCount, hunk.newStart + hunk.newCount)).length + 1;
}

/** A name with a line break in it must not pass for more lines of the prompt. */
export function showPath(path: string): string {
  return /[\u0000-\u001f]/.test(path) ? JSON.stringify(path) : path;
}

function headerOf({ path, oldPath, status, oldMode, newMode, jsonHunks }: FileDiff): string {
  const origin = oldPath === undefined ? "" : ` from ${showPath(oldPath)}`;
  const mode = oldMode && newMode && oldMode !== newMode ? `, mode ${oldMode} to ${newMode}` : "";
  const view = jsonHunks ? ", shown as the source of its cells" : "";
  return `=== ${showPath(path)} (${status}${origin}${mode}${view})`;
}

function headingOf(hunk: Hunk): string {
  return `@@ ${hunk.heading.trim()}`.trimEnd();
}
