import { shortHash } from "../../core/text.ts";

/** An order that depends on the seed and the keys alone, so that one more item moves no other. */
export function shuffled<Item>(items: readonly Item[], seed: string, keyOf: (item: Item) => string): Item[] {
  return items
    .map((item) => ({ item, lot: draw(seed, keyOf(item)) }))
    .toSorted((a, b) => a.lot - b.lot)
    .map(({ item }) => item);
}

/** A number from 0 up to 1, the same for the same parts. */
export function draw(...parts: (string | number)[]): number {
  const digits = shortHash(...parts);
  return parseInt(digits, 16) / 16 ** digits.length;
}

/** Park and Miller's generator, for when a hash for each number would be too slow. */
export function createRandom(): () => number {
  const [multiplier, modulus] = [48_271, 2 ** 31 - 1];
  let state = multiplier;
  return () => (state = (state * multiplier) % modulus) / modulus;
}
