import { expect, test } from "vitest";
import { randomHistories } from "../../../test/support/random-edits.ts";
import { linesOf } from "./hunk.ts";
import { splitLines } from "../../core/text.ts";
import { anchorIn } from "./anchor.ts";
import { locateQuote } from "./locate.ts";
import { mapRange } from "./map-range.ts";
import { versionOn } from "./versions.ts";
import { sliceDiff } from "./slice.ts";

const allLines = (file) => file.hunks.flatMap((hunk) => [...linesOf(hunk)]);
const changedLines = (file) => allLines(file).filter(({ marker }) => marker !== " ");

function expectTrueNumbers({ file, before, after }) {
  const [oldLines, newLines] = [splitLines(before), splitLines(after)];
  const shown = (absent) => allLines(file).filter(({ marker }) => marker !== absent);
  expect(shown("+").map(({ oldLine }) => oldLines[oldLine - 1])).toEqual(shown("+").map(({ text }) => text));
  expect(shown("-").map(({ newLine }) => newLines[newLine - 1])).toEqual(shown("-").map(({ text }) => text));
  expect(file.hunks.reduce((sum, hunk) => sum + hunk.oldCount, 0)).toBe(shown("+").length);
  expect(file.hunks.reduce((sum, hunk) => sum + hunk.newCount, 0)).toBe(shown("-").length);
}

function expectWholeChange(change) {
  expectTrueNumbers(change);
  expect(splitLines(versionOn("LEFT", change.file, change.after)!)).toEqual(splitLines(change.before));
}

function expectSlicesToPartition(change) {
  const keep = (line) => (line.oldLine + line.newLine) % 5 < 2;
  const slice = sliceDiff(change.file, keep, 2);
  const rest = sliceDiff(change.file, (line) => !keep(line), 0);
  expectTrueNumbers({ ...change, file: slice });
  expect(changedLines(slice)).toEqual(changedLines(change.file).filter(keep));
  expect(slice.additions + rest.additions).toBe(change.file.additions);
}

/** Each unique line of the new file maps to its twin, is anchored if shown, and is found despite a wrong number. */
async function expectLinesToBePlaced({ file, before, after }) {
  const oldLines = splitLines(before);
  const shown = new Map(allLines(file).flatMap((line) => (line.marker === "-" ? [] : [[line.newLine, line] as const])));
  const read = async (side) => (side === "RIGHT" ? after : before);
  for (const [index, text] of splitLines(after).entries()) {
    if (!text.includes("unique")) continue;
    const number = index + 1;
    const [added, oldLine] = [shown.get(number)?.marker === "+", oldLines.indexOf(text) + 1];
    expect(mapRange(file, [number, number], "RIGHT")).toMatchObject(
      added ? { touched: true } : { range: [oldLine, oldLine], touched: false },
    );
    const place = { side: "RIGHT", startLine: number, endLine: number } as const;
    expect(anchorIn(file, { path: file.path, ...place })).toEqual(
      shown.has(number)
        ? { startLine: number, endLine: number, unchangedOldLine: added ? undefined : oldLine }
        : undefined,
    );
    if (number % 3 !== 0) continue;
    const claim = { side: "RIGHT", startLine: 500, endLine: 500, quote: `+${number} ${text}` } as const;
    expect(await locateQuote(claim, { file, read })).toMatchObject({
      ...place,
      snippet: text,
      inDiff: shown.has(number),
    });
  }
}

test("parsing, slicing, mapping, anchoring, locating and composing agree with git on random edits", async () => {
  for (const { git, output, changes, versions } of randomHistories()) {
    for (const context of ["-U0", "-U3"]) {
      const direct = changes(output("diff", context, "HEAD~3"));
      const counts = direct.map(({ file }) => `${file.additions}\t${file.deletions}\t${file.path}`);
      expect(counts.join("\n")).toBe(
        git("diff", context, "--no-renames", "--numstat", "HEAD~3")
          .match(/^\d+\t\d+\tf.*$/gm)
          .join("\n"),
      );
      for (const change of direct) {
        expectWholeChange(change);
        expectSlicesToPartition(change);
        await expectLinesToBePlaced(change);
      }

      const composed = changes(output("log", context, "--format=email", "--reverse", "-3"));
      for (const change of composed) expectWholeChange(change);
      const differing = [...versions].filter(
        ([, texts]) => String(splitLines(texts[0])) !== String(splitLines(texts[3])),
      );
      expect(composed.map(({ file }) => file.path)).toEqual(expect.arrayContaining(differing.map(([path]) => path)));
    }
  }
});
