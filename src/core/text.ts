import { createHash } from "node:crypto";

/** Reads text as editors and shells save it: UTF-8 with or without a mark, or UTF-16. Bad bytes become U+FFFD. */
export function decodeText(bytes: Uint8Array): string {
  return new TextDecoder(encodingOf(bytes)).decode(bytes);
}

function encodingOf([first, second, third, fourth]: Uint8Array): string {
  if (first === 0xff && second === 0xfe) return "utf-16le";
  if (first === 0xfe && second === 0xff) return "utf-16be";
  // Without a mark, UTF-16 shows in the zero halves of its ASCII characters.
  if (first && third && second === 0 && fourth === 0) return "utf-16le";
  if (second && fourth && first === 0 && third === 0) return "utf-16be";
  return "utf-8";
}

/** Lines as git counts them: only LF ends one. The CR of a CRLF is left off. */
export function splitLines(text: string): string[] {
  const lines = text.split(/\r?\n/);
  if (lines.at(-1) === "") lines.pop();
  return lines;
}

/** At most `maxLength` UTF-16 units, ending in an ellipsis if cut. */
export function clip(text: string, maxLength: number): string {
  if (text.length <= maxLength) return text;
  return `${text.slice(0, Math.max(0, maxLength - 1)).replace(/[\ud800-\udbff]$/, "")}…`;
}

export function plural(count: number, noun: string, nouns = `${noun}s`): string {
  return `${String(count).replace(/\B(?=(\d{3})+$)/g, ",")} ${count === 1 ? noun : nouns}`;
}

export function formatUsd(usd: number): string {
  return `$${usd.toFixed(usd === 0 || usd >= 0.1 ? 2 : 4)}`;
}

/** Twelve hex digits that depend on the parts alone. */
export function shortHash(...parts: (string | number)[]): string {
  return createHash("sha256").update(JSON.stringify(parts)).digest("hex").slice(0, 12);
}
