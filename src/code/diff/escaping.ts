/** Rewrites a quote and the code alike, so that two ways to escape the same code come out equal. */
export type Unescape = (text: string) => string;

const ENTITIES: Record<string, string> = { amp: "&", lt: "<", gt: ">", quot: '"', apos: "'", nbsp: " " };
const ENTITY = /&(?:amp;){0,3}(amp|lt|gt|quot|apos|nbsp);/g;
const HEX_ESCAPE =
  /\\{1,4}(?:u\{([\da-f]{1,5})\}|u([\da-f]{4})|x([\da-f]{2}))|&#x([\da-f]{1,5});|<U\+([\da-f]{4,5})>/gi;

/** Entities, numeric escapes and typographic marks as plain characters. Backslashes stay. */
export function decodeEscapes(text: string): string {
  return text
    .replace(ENTITY, (_, name: string) => ENTITIES[name] ?? "")
    .replace(/&#(\d{1,6});/g, (_, digits: string) => String.fromCodePoint(Number(digits)))
    .replace(HEX_ESCAPE, (_, ...groups: (string | undefined)[]) =>
      String.fromCodePoint(parseInt(groups.slice(0, 5).join(""), 16)),
    )
    .normalize("NFKC")
    .replace(/[‘’]/g, "'")
    .replace(/[“”]/g, '"')
    .replace(/[‐-―−]/g, "-");
}

function withoutBackslashes(text: string): string {
  return (
    text
      // JSON reads a regular expression's `\b` as a backspace, and a path's `\f` as a form feed.
      .replaceAll("\b", "b")
      .replaceAll("\f", "f")
      .replace(/['`]/g, '"')
      .replace(/[\\\p{Cf}]/gu, "")
  );
}

/** The most literal first. A `\n` may have lost its backslash, or have become or stood for a real line break. */
export const UNESCAPES: Unescape[] = [
  (text) => text,
  (text) => withoutBackslashes(decodeEscapes(text)),
  (text) =>
    withoutBackslashes(
      decodeEscapes(text)
        .replace(/\\n/g, "\n")
        .replace(/\\[rt]/g, " "),
    ),
];
