import { distance } from "fastest-levenshtein";
import { splitLines } from "../core/text.ts";

/** Below this, two pieces of code are not one piece before and after an edit. */
const MIN_SIMILARITY = 0.6;
const MAX_LINES_COMPARED = 8;
const MAX_LINE_LENGTH = 160;

export interface Match {
  startLine: number;
  /** 1 when only indentation differs. */
  similarity: number;
}

/** Where a snippet most likely stands now, perhaps edited. Of equally good places, the nearest to `nearLine`. */
export function findLines(
  text: string,
  snippet: string,
  nearLine: number,
  mayStartAt: (line: number) => boolean = () => true,
): Match | undefined {
  const wanted = splitLines(snippet).slice(0, MAX_LINES_COMPARED).map(essence);
  const lines = splitLines(text).map(essence);
  let best: Match | undefined;
  for (let startLine = 1; startLine <= lines.length; startLine++) {
    if (!mayStartAt(startLine)) continue;
    const similarity = similarityOf(wanted, lines.slice(startLine - 1, startLine - 1 + wanted.length));
    if (similarity < (best?.similarity ?? MIN_SIMILARITY)) continue;
    const isFarther = similarity === best?.similarity && startLine - nearLine >= Math.abs(best.startLine - nearLine);
    if (!isFarther) best = { startLine, similarity };
  }
  return best;
}

function essence(line: string): string {
  return line.trim().slice(0, MAX_LINE_LENGTH);
}

function similarityOf(wanted: string[], found: string[]): number {
  let [edits, length] = [0, 0];
  for (const [index, line] of wanted.entries()) {
    const other = found[index] ?? "";
    edits += distance(line, other);
    length += Math.max(line.length, other.length);
  }
  return length === 0 ? 0 : 1 - edits / length;
}
