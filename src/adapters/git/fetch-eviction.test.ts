import { mkdirSync, readdirSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratchFolder } from "../../../test/support/repository.ts";
import { evictRepositories } from "./fetch-eviction.ts";

function cacheWith(hoursIdle: Record<string, number>) {
  const folder = scratchFolder();
  for (const [name, hours] of Object.entries(hoursIdle)) {
    mkdirSync(join(folder, name, "objects/pack"), { recursive: true });
    writeFileSync(join(folder, name, "objects/pack/one.pack"), Buffer.alloc(100));
    const usedAt = new Date(Date.now() - hours * 3_600_000);
    utimesSync(join(folder, name), usedAt, usedAt);
  }
  return folder;
}

const [A, B, C] = ["a", "b", "c"].map((digit) => `${digit.repeat(12)}.git`);

test("removes the least recently used until the rest fit", async () => {
  const folder = cacheWith({ [A]: 10, [B]: 30, [C]: 20 });
  await evictRepositories(folder, 200);
  expect(readdirSync(folder)).toEqual([A, C]);
});

test("spares what is in use and what is not ours, even when two evict at once", async () => {
  const folder = cacheWith({ [A]: 0, [B]: 30, "mine.git": 99 });
  await Promise.all([evictRepositories(folder, 0), evictRepositories(folder, 0)]);
  expect(readdirSync(folder)).toEqual([A, "mine.git"]);
});
