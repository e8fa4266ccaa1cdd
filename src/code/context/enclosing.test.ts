import { expect, test } from "vitest";
import { codebaseOf, longFunction } from "../../../test/support/codebase.ts";
import { enclosingCode } from "./enclosing.ts";
import { renderExcerpt } from "./excerpt.ts";

const BASE = { "old.py": longFunction("f", 100) + longFunction("g", 2), "top.py": "run()\n".repeat(200) };
const codebase = () => codebaseOf(BASE, { "new.py": longFunction("f", 3) }, { renames: { "new.py": "old.py" } });
const around = (path, side, line, maxBytes = 4000) =>
  enclosingCode(codebase(), { path, side, startLine: line, endLine: line }, maxBytes);

test("gives the whole function, on the left from the file's old path", async () => {
  expect(await around("new.py", "LEFT", 50)).toMatchObject({ path: "old.py", startLine: 1, endLine: 101 });
  expect(await around("new.py", "RIGHT", 2)).toMatchObject({ path: "new.py", startLine: 1, endLine: 4 });
});

test("gives the signature and a window when the function does not fit", async () => {
  const text = renderExcerpt(await around("new.py", "LEFT", 50, 300));
  expect(text).toMatch(/cut from lines 1-101\)\n1 \| def f\(self\):\n…\n[^]*\n50 \| /);
  expect(Buffer.byteLength(text)).toBeLessThanOrEqual(300);
});

test("gives a window on top-level code, and nothing past the end", async () => {
  expect(await around("top.py", "RIGHT", 100)).toMatchObject({ startLine: 75, endLine: 125 });
  expect(await around("top.py", "RIGHT", 201)).toBeUndefined();
});
