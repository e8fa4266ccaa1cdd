import type { Finding } from "../core/finding.ts";

export interface SuggestedLine {
  marker: " " | "-" | "+";
  /** In the file as it is; for an added line, as it would be. */
  number: number;
  text: string;
}

/** The suggestion against the lines that it replaces. Lines that it keeps at either end show as context. */
export function suggestedDiff({ snippet, suggestion, startLine }: Finding): SuggestedLine[] {
  if (suggestion === null) return [];
  const before = snippet.split(/\r?\n/);
  const after = suggestion === "" ? [] : suggestion.split(/\r?\n/);
  const shorter = Math.min(before.length, after.length);
  let head = 0;
  while (head < shorter && before[head] === after[head]) head++;
  let tail = 0;
  while (head + tail < shorter && before.at(-1 - tail) === after.at(-1 - tail)) tail++;

  const mark = (marker: SuggestedLine["marker"], lines: string[], from: number, to: number): SuggestedLine[] =>
    lines.slice(from, to).map((text, index) => ({ marker, number: startLine + from + index, text }));
  return [
    ...mark(" ", before, 0, head),
    ...mark("-", before, head, before.length - tail),
    ...mark("+", after, head, after.length - tail),
    ...mark(" ", after, after.length - tail, after.length),
  ];
}
