import { closest } from "fastest-levenshtein";

/** The ways to write a key: as the schema has it, in snake_case and in camelCase. */
export function spellingsOf(key: string): string[] {
  const snake = key.replace(/(?<=[a-z])(?=[A-Z])|-/g, "_").toLowerCase();
  const camel = snake.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase());
  return [...new Set([key, snake, camel])];
}

/** The word that was most likely meant: one that the typed word shortens or extends, else the fewest edits away. */
export function nearest(typed: string, words: readonly string[]): string {
  const bare = (word: string): string => word.toLowerCase().replace(/[^a-z\d]/g, "");
  const wanted = bare(typed);
  const related = words.filter((word) => bare(word).startsWith(wanted) || wanted.startsWith(bare(word)));
  const candidates = related.length > 0 ? related : words;
  const best = closest(wanted, candidates.map(bare));
  return candidates.find((word) => bare(word) === best) ?? typed;
}
