import { expect, test } from "vitest";
import { codebaseOf, longFunction } from "../../../test/support/codebase.ts";
import { describeSurroundings } from "./surroundings.ts";

function surroundings(base, edits, maxBytes = 4000) {
  const codebase = codebaseOf(base, edits);
  return describeSurroundings(codebase, codebase.files, maxBytes);
}

const edit = (text, step) => text.replace(`step_${step}()`, "changed()");

test("gives the rest of a short function, and no line of the diff", async () => {
  const text = longFunction("f", 9);
  expect(await surroundings({ "a.py": text }, { "a.py": edit(text, 5) })).toBe(
    "a.py\n1 | def f(self):\n2 |     step_1()\n…\n10 |     step_9()",
  );
});

test("gives only the signatures round an edit in a long function", async () => {
  const text = `class A:\n${longFunction("f", 200, "    ")}`;
  expect(await surroundings({ "a.py": text }, { "a.py": edit(text, 100) })).toBe(
    "a.py\n1 | class A:\n2 |     def f(self):",
  );
});

test("gives nothing for added files, or deleted ones that nothing uses", async () => {
  expect(
    await surroundings({ "a.py": longFunction("gone", 20) }, { "a.py": null, "b.py": longFunction("g", 20) }),
  ).toBe("");
});

test("gives every file its signatures before any gets a body", async () => {
  const text = longFunction("f", 40);
  const result = await surroundings(
    { "a.py": text, "b.py": text },
    { "a.py": edit(text, 20), "b.py": edit(text, 20) },
    100,
  );
  expect(result).toBe("a.py\n1 | def f(self):\n\nb.py\n1 | def f(self):");
});

test("stays in budget for a huge file with an enormous line", async () => {
  const text = `def f(a="${"x".repeat(3_000_000)}"):\n${longFunction("g", 20, "    ")}`;
  const result = await surroundings({ "a.py": text }, { "a.py": edit(text, 10) }, 1000);
  expect(result).toContain("def g");
  expect(Buffer.byteLength(result)).toBeLessThanOrEqual(1000);
});

const USERS = {
  "users.py": "def load_user(\n    key,\n):\n    return 1\n",
  "app.py": "load_user(1)\n",
  "notes.md": "load_user\n",
};

test.each([
  ["load_user", "fetch_user", "removed or renamed"],
  ["key,\n", "key,\n    tenant,\n", "declared differently"],
])("lists unchanged uses when %j becomes %j", async (from, to, fate) => {
  const result = await surroundings(USERS, { "users.py": USERS["users.py"].replace(from, to) });
  expect(result.split("\n").slice(1)).toEqual([`load_user, ${fate} in users.py:`, "  app.py:1 | load_user(1)"]);
});

test.each([
  ["return 1", "return 2"],
  ["(\n    key,\n)", "(key)"],
])("lists no uses when %j becomes %j", async (from, to) => {
  expect(await surroundings(USERS, { "users.py": USERS["users.py"].replace(from, to) })).toBe("");
});
