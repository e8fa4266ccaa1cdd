const MAX_INPUT_BYTES = 64 * 1024;
const MAX_MUTATIONS = 6;
const ODD_NUMBERS = ["0", "-1", "1", "2", "0.5", "101", "4294967296", "999999999999", "1e999"];
const ODD_VALUES = [null, true, false, 0, -1, 1.5, 1e300, "", " ", "constructor", "../x", "\n", [], [[]], [null], {}];

/** Gives a whole number from 0 to just under its argument. */
export type Random = (limit: number) => number;

/** Xorshift, so that a seed gives the same inputs on every machine. */
export function seededRandom(seed: number): Random {
  let state = Math.imul(seed, 0x9e3779b1) || 1;
  return (limit) => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return Math.floor(((state >>> 0) / 2 ** 32) * limit);
  };
}

export function pick<T>(random: Random, items: readonly T[]): T {
  return items[random(items.length)];
}

/** One of the samples, damaged. `tokens` are pieces of the format, which reach further into a parser than noise. */
export function mutateBytes(random: Random, samples: Buffer[], tokens: string[]): Buffer {
  // Latin-1 maps each byte to one character and back.
  const sample = () => pick(random, samples).toString("latin1");
  const token = () => Buffer.from(pick(random, tokens)).toString("latin1");
  const linesOf = (text: string) => text.split(/(?<=\n)/);
  const edits: ((before: string, after: string) => string)[] = [
    (before) => before,
    (before, after) => before + after.slice(1 + random(40)),
    (before, after) => before + String.fromCharCode(random(256)) + after.slice(random(2)),
    (before, after) => before + token() + after,
    (before, after) => before + token().repeat(1 + random(2 ** random(14))) + after,
    (before, after) => before + after.replace("\n", () => `\n${token()}`),
    (before, after) => before + after.replace("\n", () => `${token()}\n`),
    (before, after) => before + after.replace(/\d+/, pick(random, ODD_NUMBERS)),
    (before, after) => before + after.replace(/\n[^\n]*/, ""),
    (before, after) => before + after.replace("\n", () => `\n${pick(random, linesOf(sample()))}`),
    (before, after) => before + after + sample(),
  ];

  let text = sample();
  for (let left = 1 + random(MAX_MUTATIONS); left > 0; left--) {
    const at = random(text.length + 1);
    text = pick(random, edits)(text.slice(0, at), text.slice(at)).slice(0, MAX_INPUT_BYTES);
  }
  return Buffer.from(text, "latin1");
}

/** Still JSON, but with one value, at any depth, missing or of another kind. */
export function mutateValue(random: Random, value: unknown): unknown {
  const keys = typeof value === "object" && value !== null ? Object.keys(value) : [];
  if (keys.length === 0 || random(8) === 0) return pick(random, [...ODD_VALUES, undefined]);
  const key = pick(random, keys);
  const copy: any = Array.isArray(value) ? [...value] : { ...(value as object) };
  copy[key] = mutateValue(random, copy[key]);
  return copy;
}
