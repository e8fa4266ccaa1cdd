import { expect, test } from "vitest";
import { coresInQuota } from "./engine.ts";

test.each([
  ["", Infinity],
  ["max 100000\n", Infinity],
  ["250000 100000\n", 2],
  ["50000 100000\n", 1],
])("a container's limit of %j allows %d threads", (limit, cores) => {
  expect(coresInQuota(limit)).toBe(cores);
});
