/** Splits `total` evenly; what a small demand leaves over goes to the larger ones. */
export function fairShares(demands: number[], total: number): number[] {
  const shares = demands.map(() => 0);
  const smallestFirst = [...demands.entries()].sort((a, b) => a[1] - b[1]);
  let left = Math.max(0, total);
  for (const [served, [index, demand]] of smallestFirst.entries()) {
    const share = Math.min(demand, Math.floor(left / (demands.length - served)));
    shares[index] = share;
    left -= share;
  }
  return shares;
}

/** The longest start of `text` that takes at most `maxBytes` in UTF-8. */
export function clipBytes(text: string, maxBytes: number): string {
  const room = new Uint8Array(Math.max(0, Math.min(maxBytes, text.length * 3)));
  return text.slice(0, new TextEncoder().encodeInto(text, room).read);
}

/** The first of each list, then the second of each, and so on. */
export function inTurns<T>(lists: T[][]): T[] {
  return lists
    .flatMap((list) => list.map((item, turn) => ({ item, turn })))
    .sort((a, b) => a.turn - b.turn)
    .map(({ item }) => item);
}
