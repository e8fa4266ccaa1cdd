import type { LineRange } from "../../core/change.ts";
import type { Place } from "../../core/finding.ts";
import { openIfReadable, type Codebase } from "./codebase.ts";
import type { Excerpt } from "./excerpt.ts";
import { excerptAround } from "./fit.ts";

const TOP_LEVEL_MARGIN_LINES = 25;

/** The function round a place: whole if it fits, else its signature in `headers` and a window, marked by `partOf`. */
export function enclosingCode(codebase: Codebase, place: Place, maxBytes: number): Promise<Excerpt | undefined> {
  const { path, side, startLine, endLine } = place;
  return codebase.memo(["enclosing", path, side, startLine, endLine, maxBytes], async () => {
    const file = await openIfReadable(codebase, path, side);
    if (!file || startLine < 1 || startLine > file.lines.length) return undefined;
    const focus: LineRange = [startLine, Math.min(Math.max(startLine, endLine), file.lines.length)];
    return excerptAround(file, await file.outline(), focus, { maxBytes, marginLines: TOP_LEVEL_MARGIN_LINES });
  });
}
