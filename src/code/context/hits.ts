import type { SearchResult } from "../../ports/source.ts";

export type Hit = SearchResult["matches"][number];

const WORD_CHARACTER = /\w/;

/** As `git grep --word-regexp` sees it. */
export function holdsWord(text: string, word: string): boolean {
  if (word === "") return false;
  for (let at = text.indexOf(word); at !== -1; at = text.indexOf(word, at + 1)) {
    if (!WORD_CHARACTER.test(text[at - 1] ?? "") && !WORD_CHARACTER.test(text[at + word.length] ?? "")) return true;
  }
  return false;
}

/** The first difference decides; lower comes first. */
function compareOrders(a: number[], b: number[]): number {
  for (const [index, value] of a.entries()) {
    const difference = value - (b[index] ?? 0);
    if (difference !== 0) return difference;
  }
  return 0;
}

/** A stable sort that works each item's order out once. */
export function sortByOrder<T>(items: T[], orderOf: (item: T) => number[]): T[] {
  return items
    .map((item) => ({ item, order: orderOf(item) }))
    .sort((a, b) => compareOrders(a.order, b.order))
    .map(({ item }) => item);
}
