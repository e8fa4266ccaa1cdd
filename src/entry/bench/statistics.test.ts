import { expect, test } from "vitest";
import { median, rateOf, signTest } from "./statistics.ts";

const singles = (hits, total) =>
  Array.from({ length: total }, (_, index) => ({ hits: Number(index < hits), total: 1 }));

test.each([
  [0, 10, 0, 0.2775],
  [5, 10, 0.2366, 0.7634],
  [81, 263, 0.2553, 0.3662],
])("%d of %d independent bugs has Wilson's interval", (hits, total, low, high) => {
  expect(rateOf(singles(hits, total))).toEqual({
    hits,
    total,
    low: expect.closeTo(low, 3),
    high: expect.closeTo(high, 3),
  });
});

test("bugs that share a change widen the interval", () => {
  const clustered = rateOf([{ hits: 10, total: 10 }, ...singles(0, 10)]);
  const independent = rateOf(singles(10, 20));
  expect(clustered.low).toBe(0);
  expect(clustered.high).toBeGreaterThan(independent.high);
});

test("the sign test is exact and two-sided", () => {
  expect(signTest(6, 0)).toBeCloseTo(2 / 64);
  expect(signTest(2, 8)).toBeCloseTo(112 / 1024);
  expect(signTest(0, 0)).toBe(1);
});

test("the median", () => {
  expect([[], [30, 4, 100], [1, 2, 10, 40]].map(median)).toEqual([null, 30, 6]);
});
