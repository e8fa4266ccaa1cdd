import type { FileDiff, Hunk } from "../../core/change.ts";
import { linesOf } from "./hunk.ts";
import { byteLength } from "../../core/tokens.ts";

/** A diff as models see it: each line carries its own number, so that nobody has to count. */
export function renderDiff(file: FileDiff): string {
  const lines = [headerOf(file)];
  for (const hunk of file.hunks) {
    lines.push(headingOf(hunk));
    for (const { marker, text, oldLine, newLine } of linesOf(hunk)) {
      lines.push(`${marker}${marker === "-" ? oldLine : newLine} ${text}`);
    }
  }
  return `${lines.join("\n")}\n`;
}

/** A close upper bound on the size of `renderDiff`, without building the text. */
export function renderedBytes(file: FileDiff): number {
  return file.hunks.reduce((bytes, hunk) => bytes + renderedHunkBytes(hunk), byteLength(headerOf(file)) + 1);
}

export function renderedHunkBytes(hunk: Hunk): number {
  let lineCount = 0;
  for (let at = hunk.body.indexOf("\n"); at !== -1; at = hunk.body.indexOf("\n", at + 1)) lineCount++;
  return byteLength(headingOf(hunk)) + 1 + byteLength(hunk.body) + lineCount * gutterBytes(hunk);
}

export function gutterBytes(hunk: Hunk): number {
  return String(Math.max(hunk.oldStart + hunk.oldCount, hunk.newStart + hunk.newCount)).length + 1;
}

/** A name with a line break in it must not pass for more lines of the prompt. */
export function showPath(path: string): string {
  return /[\u0000-\u001f]/.test(path) ? JSON.stringify(path) : path;
}

function headerOf({ path, oldPath, status, oldMode, newMode }: FileDiff): string {
  const origin = oldPath === undefined ? "" : ` from ${showPath(oldPath)}`;
  const mode = oldMode && newMode && oldMode !== newMode ? `, mode ${oldMode} to ${newMode}` : "";
  return `=== ${showPath(path)} (${status}${origin}${mode})`;
}

function headingOf(hunk: Hunk): string {
  return `@@ ${hunk.heading.trim()}`.trimEnd();
}
