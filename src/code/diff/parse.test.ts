import { readdirSync, readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { createRepository } from "../../../test/support/repository.ts";
import { ReticleError } from "../../core/error.ts";
import { MAX_DIFF_FILES, MAX_FILE_DIFF_BYTES } from "./limits.ts";
import { parseDiff, parseDiffDocument, parsePatch } from "./parse.ts";

const FIXTURES = new URL("../../../test/fixtures/diffs/", import.meta.url);
const fixture = (name) => readFileSync(new URL(name, FIXTURES));
const cases = readdirSync(FIXTURES)
  .filter((name) => name.endsWith(".diff"))
  .map((name) => ({ name, diff: fixture(name), ...JSON.parse(fixture(name.replace(/diff$/, "json")).toString()) }));
const byPath = (a, b) => (a.path < b.path ? -1 : 1);
const refusal = (code, words) => expect.objectContaining({ code, message: expect.stringContaining(words) });

test.each(cases.filter(({ files }) => files))("reads $name", ({ diff, files }) => {
  const read = parseDiff(diff).map(({ path, oldPath, status, binary, additions, deletions, addedRanges }) => {
    const addedLines = addedRanges.flatMap(([first, last]) =>
      Array.from({ length: last - first + 1 }, (_, i) => first + i),
    );
    return { path, oldPath, status, binary, additions, deletions, addedLines };
  });
  expect(read.sort(byPath)).toEqual(files.sort(byPath));
});

test.each(cases.filter(({ files }) => files))("names the same files when $name is padded with spaces", ({ diff }) => {
  const headers = /^(?:diff|index|similarity|rename|copy|new|old|deleted|Binary|GIT|Index:|---|\+\+\+) .*/gm;
  const padded = Buffer.from(diff.toString("latin1").replace(headers, "$&  "), "latin1");
  const describe = (input) => parseDiff(input).map((file) => ({ ...file, hunks: file.hunks.length }));
  expect(describe(padded)).toEqual(describe(diff));
});

test("keeps a space that is part of a name", () => {
  const { git, commit } = createRepository({ "edited ": "a\n", "old ": "b\n" });
  commit({ "edited ": "c\n", "old ": null, "new ": "b\n" });
  expect(parseDiff(git("format-patch", "--stdout", "-1"))).toMatchObject([
    { path: "edited " },
    { path: "new ", oldPath: "old " },
  ]);
});

test.each(["diff --git a/x b/x\r", ""])("refuses lines that end in a carriage return alone", (header) => {
  const diff = `${header}--- a/x\r+++ b/x\r@@ -1 +1 @@\r-a\r+b\r`;
  expect(() => parseDiff(diff)).toThrow(refusal("bad-diff", "carriage return"));
});

test.each(cases.filter(({ error }) => error))("refuses $name", ({ diff, error }) => {
  expect(() => parseDiff(diff)).toThrow(refusal("bad-diff", error));
});

test.each([
  ["a huge count", "@@ -1,999999999999 +1 @@\n-a\n+b\n", "truncated hunk in x"],
  ["a count past all reason", `@@ -1,${"9".repeat(400)} +1 @@\n-a\n`, "malformed hunk in x"],
  ["more lines than counted", "@@ -1 +1 @@\n-a\n+b\n+unseen\n", "malformed hunk in x"],
  ["hunks out of order", "@@ -9 +9 @@\n-a\n+b\n@@ -1 +1 @@\n-a\n+b\n", "malformed hunk in x"],
  ["a hunk after prose", "@@ -1 +1 @@\n-a\n+b\nprose\n@@ -5 +5 @@\n-a\n+b\n", "names no file"],
])("refuses %s", (_, hunks, words) => {
  expect(() => parseDiff(`--- a/x\n+++ b/x\n${hunks}`)).toThrow(refusal("bad-diff", words));
});

test("a damaged diff gives a result or a one-line refusal", () => {
  const damage = fc.tuple(
    fc.nat(),
    fc.nat(60),
    fc.oneof(fc.string({ unit: "binary" }), fc.constantFrom("\n", "@@ ", "0", '"')),
  );
  const property = fc.property(fc.constantFrom(...cases), fc.array(damage, { maxLength: 4 }), ({ diff }, damages) => {
    let text = diff.toString();
    for (const [at, cut, junk] of damages)
      text = text.slice(0, at % (text.length + 1)) + junk + text.slice((at % (text.length + 1)) + cut);
    try {
      return parseDiff(text).every(({ path }) => path !== "");
    } catch (error) {
      return error instanceof ReticleError && !error.message.includes("\n");
    }
  });
  fc.assert(property, { seed: 1, numRuns: 1000 * Number(process.env.PROPERTY_RUNS ?? 1) });
});

test("a file over the size limit keeps its counts, and its neighbour its hunks", () => {
  const big = `--- a/big\n+++ b/big\n@@ -1 +1 @@\n-a\n+${"b".repeat(MAX_FILE_DIFF_BYTES)}\n`;
  expect(parseDiff(`${big}--- a/x\n+++ b/x\n@@ -1 +1 @@\n-a\n+b\n`)).toMatchObject([
    { path: "big", unavailable: "too-large", additions: 1, deletions: 1, hunks: [] },
    { path: "x", hunks: [{ body: "-a\n+b\n" }] },
  ]);
});

test("a hunk that holds nothing but a note is no hunk", () => {
  expect(parsePatch("@@ -0,0 +0,0 @@\n\\ No newline at end of file\n", "x").hunks).toEqual([]);
});

test("refuses too many files", () => {
  expect(() => parseDiff("diff --git a/x b/x\n".repeat(MAX_DIFF_FILES + 1))).toThrow(
    refusal("too-large", "50,000 files"),
  );
});

test("refuses a series that multiplies its size by copying", () => {
  const copy = (n) =>
    `From ${"1".repeat(40)} x\n\n---\ndiff --git a/${n} b/${n + 1}\ncopy from ${n}\ncopy to ${n + 1}\n`;
  const series = Array.from({ length: 1000 }, (_, n) => copy(n));
  expect(() => parseDiff(series.join(""))).toThrow(refusal("too-large", "200 MB"));
});

test("reads a forge's patch, which lacks its last line break", () => {
  expect(parsePatch("@@ -3,0 +4 @@ f()\n+a\n\\ No newline at end of file", "x")).toEqual({
    hunks: [{ oldStart: 4, oldCount: 0, newStart: 4, newCount: 1, heading: "f()", body: "+a\n" }],
    additions: 1,
    deletions: 0,
    addedRanges: [[4, 4]],
  });
  expect(() => parsePatch("junk", "x")).toThrow(refusal("bad-diff", "malformed"));
});

test("follows a series through renames, deletions and reverts, and keeps its messages", () => {
  const long = "1\n2\n3\n4\n5\n6\n7\n8\n";
  const { git, commit } = createRepository({ old: long, back: "a\n" });
  commit({ old: `${long}9\n`, back: "b\n", brief: "x\n" }, "Füge hinzu\n\nBecause.");
  commit({ old: null, new: `0\n${long}9\n`, back: "a\n", brief: null }, "Move");
  const net = [
    {
      path: "new",
      oldPath: "old",
      status: "renamed",
      addedRanges: [
        [1, 1],
        [10, 10],
      ],
      deletions: 0,
    },
  ];
  expect(parseDiffDocument(git("format-patch", "--stdout", "-2"))).toMatchObject({
    files: net,
    commitMessages: ["Füge hinzu\n\nBecause.", "Move"],
  });
  expect(parseDiff(git("log", "-p", "-2"))).toMatchObject(net);
  expect(parseDiff(git("log", "-p", "-2", "--reverse"))).toMatchObject(net);
});

test("refuses patches that do not follow from one another", () => {
  expect(() => parseDiff(fixture("plain-multi-hunk.diff").toString().repeat(2))).toThrow(
    refusal("bad-diff", "do not follow"),
  );
});
