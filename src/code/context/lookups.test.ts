import { describe, expect, test } from "vitest";
import { codebaseOf, longFunction, sourceOf } from "../../../test/support/codebase.ts";
import { createCodebase } from "./codebase.ts";
import { renderExcerpt } from "./excerpt.ts";
import { answerLookup } from "./lookups.ts";

const FILES = {
  "app/main.py": "from lib.store import Store\n\ndef main():\n    return Store().load(1)\n",
  "app/cache.py": "class Cache:\n    def load(self):\n        return 0\n",
  "lib/store.py": "class Store:\n    # None if absent.\n    def load(self, key):\n        return None\n",
  "a/tests/test_store.py": "def test_it():\n    Store().load(2)\n",
  "lib/long.py": longFunction("first", 200) + longFunction("second", 5),
  ".env": "load=hunter2\n",
};

async function ask(kind, query, codebase = codebaseOf(FILES), maxBytes = 2000) {
  const { excerpts, note = "" } = await answerLookup(codebase, { kind, query }, { nearPath: "app/main.py", maxBytes });
  const places = excerpts.map(({ path, startLine, endLine }) => `${path}:${startLine}-${endLine}`);
  return { places, note, text: [...excerpts.map(renderExcerpt), note].join("\n\n") };
}

describe("definition", () => {
  test.each([
    "Store.load",
    "Store::load",
    "Store#load",
    "`store.load()`",
    "(*Store).load",
    "def Store.load(self, key)",
  ])("understands %s", async (query) => {
    expect((await ask("definition", query)).places).toEqual(["lib/store.py:2-4"]);
  });

  test("puts what is imported before what is merely near", async () => {
    expect((await ask("definition", "load")).places).toEqual(["lib/store.py:2-4", "app/cache.py:2-3"]);
  });

  test("puts a body before its prototype", async () => {
    const codebase = codebaseOf({ "a.go": "package a\ntype I interface {\n\tRun()\n}\nfunc (t T) Run() {\n}\n" });
    expect((await ask("definition", "Run", codebase)).places).toEqual(["a.go:5-6", "a.go:3-3"]);
  });

  test("finds a name whose uses overflow the search", async () => {
    const codebase = codebaseOf(
      { "a.py": "get(1)\n".repeat(50), "z.py": "def get(a):\n    pass\n" },
      {},
      { maxMatches: 10 },
    );
    expect(await ask("definition", "get", codebase)).toMatchObject({
      places: ["z.py:1-2"],
      note: expect.stringContaining("incomplete"),
    });
  });

  test("finds an enum member among lines that only look like one", async () => {
    const uses = Object.fromEntries(
      "abcdefghijkl".split("").map((name) => [`app/${name}.go`, "package a\nvar v = []int{\n\tOK,\n}\n"]),
    );
    const codebase = codebaseOf({ ...uses, "z/z.go": "package z\nconst (\n\tOK = 0\n)\n" });
    expect((await ask("definition", "OK", codebase)).places).toEqual(["z/z.go:3-3"]);
  });

  test("takes a Go package for a qualifier, whatever its folder is called", async () => {
    const codebase = codebaseOf({ "a.go": "package web\ntype Span int\n", "b/b.go": "package b\ntype Span int\n" });
    expect(await ask("definition", "web.Span", codebase)).toMatchObject({ places: ["a.go:2-2"], note: "" });
  });

  test("says that the change removed a name, and shows it as it was", async () => {
    const { text } = await ask(
      "definition",
      "Store.load",
      codebaseOf(FILES, { "lib/store.py": "class Store:\n    pass\n" }),
    );
    expect(text).toMatch(/^lib\/store.py:2-4 \(before the change\)[^]*removed or renamed/);
  });

  test("answers that a name is not found", async () => {
    expect(await ask("definition", "unheard_of")).toMatchObject({
      places: [],
      note: expect.stringMatching(/^Not found/),
    });
  });
});

describe("references and search", () => {
  test("shows callers whole, tests last, without the definition or secret files", async () => {
    expect((await ask("references", "load")).places).toEqual(["app/main.py:3-4", "a/tests/test_store.py:1-2"]);
    expect((await ask("search", "hunter2")).text).toMatch(/^Not found/);
  });

  test("shows a long caller as its signature and a window", async () => {
    expect((await ask("references", "step_150")).text).toMatch(/1 \| def first\(self\):\n…[^]*151 \| +step_150[^]*Cut/);
  });

  test("passes over imports and documents, and shows a caller with two calls once", async () => {
    const codebase = codebaseOf({
      "a.py": "from b import (\n    go,\n)\ndef f():\n    go()\n    go()\n",
      "a.md": "go\n",
    });
    expect(await ask("references", "go", codebase)).toMatchObject({ places: ["a.py:4-6"], note: "" });
  });

  test("lists the places that did not fit", async () => {
    const files = Object.fromEntries("abcdefghij".split("").map((name) => [`${name}.py`, "go()\n"]));
    expect((await ask("references", "go", codebaseOf(files))).note).toContain("i.py:1, j.py:1");
  });

  test("never shows text that reading redacts", async () => {
    const source = { ...sourceOf({ "a.py": "key = 'hunter2'\n" }), read: async () => "key = '[REDACTED]'\n" };
    expect((await ask("search", "key", createCodebase(source, []))).text).toContain("key = '[REDACTED]'");
    expect((await ask("search", "hunter2", createCodebase(source, []))).text).toMatch(/^Not found/);
  });
});

describe("read", () => {
  test.each([
    ["lib/store.py", "1-4"],
    ["./lib/store.py:3-99", "3-4"],
    ["store.py:1-2", "1-2"],
    ["b/lib/store.py#L4", "2-4"],
  ])("reads %s", async (query, range) => {
    expect((await ask("read", query)).places).toEqual([`lib/store.py:${range}`]);
  });

  test.each(["../x", "lib/../../x", "/x", "C:\\x", ".git/config", ".env", ".env:1-1", " "])(
    "refuses %j",
    async (query) => {
      expect(await ask("read", query)).toMatchObject({ places: [], note: expect.stringMatching(/^Refused/) });
    },
  );

  test("gives the start of a long file, and where the rest is", async () => {
    expect((await ask("read", "lib/long.py")).text).toMatch(/^lib\/long.py:1-[^]*Cut[^]*second 202-207/);
  });

  test("follows a rename to the base", async () => {
    const codebase = codebaseOf(FILES, { "lib/new.py": "x = 1\n" }, { renames: { "lib/new.py": "lib/store.py" } });
    expect((await ask("read-base", "lib/new.py", codebase)).places).toEqual(["lib/store.py:1-4"]);
    expect((await ask("read", "lib/store.py", codebase)).note).toContain("renamed the file to lib/new.py");
  });
});

test.each([
  ["definition", "first"],
  ["references", "step_3"],
  ["search", "é"],
  ["read", "lib/long.py"],
  ["read", "wide.py"],
])("%s %s stays within any budget", async (kind, query) => {
  const codebase = codebaseOf({ ...FILES, "wide.py": `x = "${"é".repeat(50_000)}"\n` });
  for (let maxBytes = 0; maxBytes < 3000; maxBytes += 97) {
    expect(Buffer.byteLength((await ask(kind, query, codebase, maxBytes)).text)).toBeLessThanOrEqual(maxBytes);
  }
});
