import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { linesOf } from "../../code/diff/hunk.ts";
import { renderDiff } from "../../code/diff/render.ts";
import { fillPasses } from "./fill.ts";
import { diffsIn, pieceOf, totalBytes } from "./pass.ts";
import { rankFiles } from "./rank.ts";
import { splitPiece } from "./split.ts";

function fileOf(path, hunkLines): any {
  let next = 1;
  const hunks = hunkLines.map((lines) => {
    const count = (other) => lines.filter((line) => line[0] !== other).length;
    const body = lines.map((line) => `${line}\n`).join("");
    const start = (next += 100);
    return { oldStart: start, oldCount: count("+"), newStart: start, newCount: count("-"), heading: "", body };
  });
  return { path, status: "modified", additions: hunkLines.flat().length, deletions: 0, hunks };
}

const sized = (path, lineCount) => fileOf(path, [Array(lineCount).fill(`+${"x".repeat(94)}`)]);

function layOut(files, limits) {
  const { passes, leftOut } = fillPasses(rankFiles(files).map(pieceOf), { windowBytes: 1e6, maxPasses: 8, ...limits });
  return {
    passes: passes.map(({ pieces }) => diffsIn(pieces).map(({ path }) => path)),
    left: leftOut.map(({ diff }) => diff.path),
  };
}

describe("ranking", () => {
  test("source, tests, configuration, docs; within a kind by size and risk", () => {
    const order = ["src/auth/login.ts", "src/big.ts", "src/authors.ts", "pkg/a_test.go", "app.yaml", "README.md"];
    const files = [5, 20, 10, 50, 60, 70].map((lineCount, index) => sized(order[index], lineCount));
    expect(rankFiles(files.toReversed()).map(({ path }) => path)).toEqual(order);
  });
});

describe("filling", () => {
  test("a folder stays together, and a test goes with its subject", () => {
    const files = [
      sized("cart/cart.ts", 9),
      sized("user/user.ts", 8),
      sized("cart/tax.ts", 2),
      sized("test/user.test.ts", 3),
    ];
    expect(layOut(files, { passBytes: 1800 }).passes).toEqual([
      ["cart/cart.ts", "cart/tax.ts"],
      ["user/user.ts", "test/user.test.ts"],
    ]);
  });

  test("when not all fit, a test does not take the place of source", () => {
    const files = [sized("a/a.ts", 9), sized("a/a.test.ts", 8), sized("b/b.ts", 8)];
    expect(layOut(files, { passBytes: 1800, maxPasses: 1 })).toEqual({
      passes: [["a/a.ts", "b/b.ts"]],
      left: ["a/a.test.ts"],
    });
  });

  test("huge files take turns, and leave a pass for a small edit", () => {
    const files = [sized("a.js", 200), sized("b.js", 100), sized("cart.js", 1)];
    const { passes } = layOut(files, { passBytes: 1000, windowBytes: 2000, maxPasses: 4 });
    expect(passes).toEqual([["a.js"], ["b.js"], ["cart.js"], ["a.js"]]);
  });

  test("a file over the pass limit but within the window is whole, and alone", () => {
    const { passes } = fillPasses([sized("big.ts", 50), sized("small.ts", 1)].map(pieceOf), {
      passBytes: 1000,
      windowBytes: 9000,
      maxPasses: 8,
    });
    expect(passes.map(({ pieces, oversized }) => [pieces.length, oversized])).toEqual([
      [1, true],
      [1, false],
    ]);
  });
});

describe("on random changes", () => {
  const text = fc.oneof(
    { weight: 9, arbitrary: fc.stringMatching(/^[a-z ]{0,40}$/) },
    { weight: 1, arbitrary: fc.nat(900).map((n) => "é🙂x".repeat(n)) },
  );
  const line = fc.tuple(fc.constantFrom("+", "-", " "), text).map((parts) => parts.join(""));
  const hunks = fc.array(fc.array(line, { minLength: 1, maxLength: 30 }), { minLength: 1, maxLength: 4 });

  /** Each line's text under its marker and numbers; the stretches of a cut line join up again. */
  function contentOf(diffs) {
    const content = {};
    for (const { path, hunks: parts } of diffs) {
      for (const { marker, text: code, oldLine, newLine } of parts.flatMap((hunk) => [...linesOf(hunk)])) {
        const key = `${path} ${marker}${oldLine},${newLine}`;
        content[key] = (content[key] ?? "") + code;
      }
    }
    return content;
  }

  test("parts hold every line under its own number, and really fit", () => {
    const property = fc.property(hunks, fc.integer({ min: 100, max: 3000 }), (lines, maxBytes) => {
      const file = fileOf("a.ts", lines);
      const parts = diffsIn(splitPiece(pieceOf(file), maxBytes));
      expect(contentOf(parts)).toEqual(contentOf([file]));
      for (const part of parts) expect(Buffer.byteLength(renderDiff(part))).toBeLessThanOrEqual(maxBytes);
    });
    fc.assert(property, { seed: 1 });
  });

  test("passes keep their limits, and every line is in a pass or left out", () => {
    const limits = fc.record({
      passBytes: fc.integer({ min: 200, max: 4000 }),
      windowBytes: fc.constant(4000),
      maxPasses: fc.integer({ min: 1, max: 12 }),
    });
    const property = fc.property(fc.array(hunks, { maxLength: 8 }), limits, (changes, bounds) => {
      const files = changes.map((lines, index) =>
        fileOf(`d${index % 3}/f${index >> 1}${index % 2 ? ".test" : ""}.ts`, lines),
      );
      const { passes, leftOut } = fillPasses(rankFiles(files).map(pieceOf), bounds);
      expect(passes.length).toBeLessThanOrEqual(bounds.maxPasses);
      for (const { pieces, oversized } of passes) {
        expect(totalBytes(pieces)).toBeLessThanOrEqual(oversized ? bounds.windowBytes : bounds.passBytes);
      }
      const all = [...diffsIn(passes.flatMap(({ pieces }) => pieces)), ...leftOut.map(({ diff }) => diff)];
      expect(contentOf(all)).toEqual(contentOf(files));
    });
    fc.assert(property, { seed: 2 });
  });
});
