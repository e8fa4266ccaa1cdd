import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratchFolder } from "../../test/support/repository.ts";
import { outlineOf } from "../code/syntax/outline.ts";
import { VERSION } from "../core/version.ts";
import { openOutlineCache } from "./outline-cache.ts";

const TEXT = "import os\nclass A:\n    def f(self):\n        self.n = 1\n";

function setUp(home = scratchFolder()) {
  const folder = join(home, "reticle/outlines");
  const made: unknown[] = [];
  const run = (path = "a.py", text = TEXT, rough = false) => {
    const { memo } = openOutlineCache({ XDG_CACHE_HOME: home });
    return outlineOf(path, text, { rough, memo: (key, make) => memo(key, () => (made.push(key), make())) });
  };
  return { run, made, entry: () => join(folder, readdirSync(folder)[0]) };
}

test("a later run gets the same outline without parsing, whatever the file is called", async () => {
  const { run, made, entry } = setUp();
  await run();
  const outline = await run("moved/b.py");
  expect([outline, made.length]).toEqual([await outlineOf("a.py", TEXT), 1]);
  expect(outline.declarations[1].parent).toBe(outline.declarations[0]);
  expect(statSync(entry()).mode & 0o077).toBe(0);
});

test("another text, language or way of outlining is a miss", async () => {
  const { run, made } = setUp();
  for (const args of [[], ["a.py", `\n${TEXT}`], ["a.rb"], ["a.py", TEXT, true]]) await run(...args);
  expect(made).toHaveLength(4);
});

test.each([
  ["cut short", (text) => text.slice(0, -20)],
  ["altered", (text) => text.replace('"A"', '"B"')],
  ["of another release", (text) => text.replace(VERSION, "0.0.1")],
])("an entry that is %s is made again", async (_, damage) => {
  const { run, made, entry } = setUp();
  const first = await run();
  writeFileSync(entry(), damage(readFileSync(entry(), "utf8")));
  expect([await run(), await run(), made.length]).toEqual([first, first, 2]);
});

test("a folder that cannot be written costs only the parsing", async () => {
  const file = join(scratchFolder(), "file");
  writeFileSync(file, "");
  expect(await setUp(file).run()).toEqual(await outlineOf("a.py", TEXT));
});
