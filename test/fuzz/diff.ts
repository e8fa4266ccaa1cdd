import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import type { FileDiff } from "../../src/core/change.ts";
import { ReticleError } from "../../src/core/error.ts";
import { linesOf } from "../../src/code/diff/hunk.ts";
import { parseDiff } from "../../src/code/diff/parse.ts";
import { mutateBytes } from "./mutate.ts";
import type { Target } from "./target.ts";

const FOLDER = "test/fixtures/diffs";
const TOKENS = [
  ["\n", "\r", "\r\n", "\t", " ", "+", "-", '"', "\\", "/", "a/", " b/", "\0", "\uFEFF", "é", "\x1b[1m", "\\303"],
  ["--- ", "+++ ", "@@ ", "@@ -1 +1 @@\n", "@@ -0,0 +0,0 @@\n", "\\ No newline at end of file\n", "/dev/null"],
  ["diff --git ", "rename from ", "rename to ", "copy to ", "new file mode 100644\n", "Index: ", "Only in "],
  ["Binary files ", " and ", " differ", `commit ${"1".repeat(40)}\n`, `From ${"1".repeat(40)} x\n`, "=?UTF-8?q?"],
].flat();

export function diffTarget(): Target {
  const samples = readdirSync(FOLDER)
    .filter((name) => name.endsWith(".diff"))
    .sort()
    .map((name) => readFileSync(`${FOLDER}/${name}`));
  return { generate: (random) => mutateBytes(random, samples, TOKENS), check };
}

function check(input: Buffer) {
  let files: FileDiff[];
  try {
    files = parseDiff(input);
  } catch (error) {
    if (!(error instanceof ReticleError)) throw error;
    assert.doesNotMatch(error.message, /\p{Cc}/u, "a refusal holds a control character");
    return "refused";
  }
  assert.equal(new Set(files.map(({ path }) => path)).size, files.length, "a file is listed twice");
  files.forEach(checkFile);
  return "read";
}

function checkFile(file: FileDiff) {
  assert.ok(file.path !== "" && file.oldPath !== "", "a file has no name");
  assert.equal("oldPath" in file, ["renamed", "copied"].includes(file.status), "oldPath disagrees with the status");

  let [oldEnd, newEnd] = [1, 1];
  for (const hunk of file.hunks) {
    assert.ok(hunk.oldStart >= oldEnd && hunk.newStart >= newEnd, "hunks overlap");
    assert.match(hunk.body, /^(?:[ +-][^\n]*\n)+$/, "a hunk's line lacks its marker or its end");
    const markers = Array.from(linesOf(hunk), ({ marker }) => marker);
    const counts = ["+", "-"].map((absent) => markers.filter((marker) => marker !== absent).length);
    assert.deepEqual(counts, [hunk.oldCount, hunk.newCount], "a hunk disagrees with its counts");
    [oldEnd, newEnd] = [hunk.oldStart + hunk.oldCount, hunk.newStart + hunk.newCount];
  }

  const lines = file.hunks.flatMap((hunk) => [...linesOf(hunk)]);
  const added = lines.filter(({ marker }) => marker === "+").map(({ newLine }) => newLine);
  const inRanges = file.addedRanges.flatMap(([first, last]) =>
    Array.from({ length: last - first + 1 }, (_, index) => first + index),
  );
  assert.deepEqual(inRanges, added, "addedRanges disagrees with the hunks");
  assert.equal(file.additions, added.length, "additions disagrees with the hunks");
  assert.equal(
    file.deletions,
    lines.filter(({ marker }) => marker === "-").length,
    "deletions disagrees with the hunks",
  );
}
