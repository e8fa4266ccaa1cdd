import { shortHash } from "../../core/text.ts";

export interface Count {
  hits: number;
  total: number;
}

export interface Rate extends Count {
  /** The 95% interval, as shares. */
  low: number;
  high: number;
}

const Z_95 = 1.96;
const TAIL = 0.025;
const RESAMPLINGS = 2000;

/**
 * The pooled rate of the cases. Wilson's interval takes bugs as independent, which those of one change are not; a
 * bootstrap by case allows for that, but collapses when all cases agree. So each end is the wider of the two.
 */
export function rateOf(cases: Count[]): Rate {
  const count = pool(cases);
  if (count.total === 0) return { ...count, low: 0, high: 1 };
  const ends = [...wilson(count), ...bootstrap(cases.filter(({ total }) => total > 0))];
  return { ...count, low: Math.max(0, Math.min(...ends)), high: Math.min(1, Math.max(...ends)) };
}

/** The chance of a split at least this uneven, either way, between two equally good arms. */
export function signTest(wins: number, losses: number): number {
  const trials = wins + losses;
  let logTerm = -trials * Math.LN2;
  let tail = 0;
  for (let count = 0; count <= Math.min(wins, losses); count++) {
    tail += Math.exp(logTerm);
    logTerm += Math.log((trials - count) / (count + 1));
  }
  return Math.min(1, 2 * tail);
}

export function sum(values: number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

export function mean(values: number[]): number | null {
  return values.length === 0 ? null : sum(values) / values.length;
}

export function median(values: number[]): number | null {
  const middle = (values.length - 1) / 2;
  return mean(values.toSorted((a, b) => a - b).slice(Math.floor(middle), Math.ceil(middle) + 1));
}

function pool(counts: Count[]): Count {
  return { hits: sum(counts.map(({ hits }) => hits)), total: sum(counts.map(({ total }) => total)) };
}

function wilson({ hits, total }: Count): number[] {
  const centre = hits + Z_95 ** 2 / 2;
  const reach = Z_95 * Math.sqrt((hits * (total - hits)) / total + Z_95 ** 2 / 4);
  return [centre - reach, centre + reach].map((end) => end / (total + Z_95 ** 2));
}

function bootstrap(cases: Count[]): number[] {
  // With a bug a case there is no clustering to allow for.
  if (cases.every(({ total }) => total === 1)) return [];
  const random = createRandom();
  const shares = Array.from({ length: RESAMPLINGS }, () => {
    const { hits, total } = pool(cases.flatMap(() => cases[Math.floor(random() * cases.length)] ?? []));
    return hits / total;
  }).toSorted((a, b) => a - b);
  return [TAIL, 1 - TAIL].flatMap((share) => shares[Math.floor(share * RESAMPLINGS)] ?? []);
}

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
function createRandom(): () => number {
  const [multiplier, modulus] = [48_271, 2 ** 31 - 1];
  let state = multiplier;
  return () => (state = (state * multiplier) % modulus) / modulus;
}
