import { expect, test } from "vitest";
import { codebaseOf, diffOf, sourceOf } from "../../../test/support/codebase.ts";
import { createCodebase } from "./codebase.ts";
import { trySuggestion } from "./suggestion.ts";

const CODE = "function f(a) {\n  start();\n  use(a);\n  finish();\n}\n";
const PLACE = { path: "a.js", side: "RIGHT" as const, startLine: 3, endLine: 3, snippet: "  use(a);" };
const WITH_FILE = codebaseOf({}, { "a.js": CODE });
const BARE_DIFF = createCodebase(sourceOf({}), [diffOf("a.js", undefined, CODE)]);

test.each([
  ["a plain fix", "  use(b);\n", "  use(b);"],
  ["a deletion", "", ""],
  ["a fenced fix", "```js\n  use(b);\n```", "  use(b);"],
  ["a uniformly lost indent", "if (a) {\n  use(a);\n}", "  if (a) {\n    use(a);\n  }"],
  ["no change", "use(a); ", null],
  ["a first line that alone lost its indent", "check(a);\n  use(a);", null],
  ["another depth", "      use(b);", null],
  ["tabs among spaces", "  check(a);\n\t\tuse(a);", null],
  ["the line above", "  start();\n  use(b);", null],
  ["the line below", "  use(b);\n  finish();", null],
  ["a syntax error", "  use(a +);", null],
  ["a redaction", "  use('[REDACTED]');", null],
])("judges %s, with or without the file", async (_, suggestion, expected) => {
  expect(await trySuggestion(WITH_FILE, PLACE, suggestion)).toBe(expected);
  expect(await trySuggestion(BARE_DIFF, PLACE, suggestion)).toBe(expected);
});

test.each([{ side: "LEFT" as const }, { endLine: 9 }, { path: "absent.js" }, { snippet: "  use('[REDACTED]');" }])(
  "offers nothing for %j",
  async (fields) => {
    expect(await trySuggestion(WITH_FILE, { ...PLACE, ...fields }, "  use(b);")).toBeNull();
  },
);

test.each([
  ["a.json", '{\n  "a": 1,\n  "b": 2\n}\n', '  "a": 3,', '  "a": 3'],
  ["a.yml", "a:\n  b: 1\n", "  b: 2", '  b: "2'],
  ["a.kt", "fun f() {\n  g(1)\n}\n", "  g(2)", "  g(2"],
])("checks the syntax of %s", async (path, text, sound, broken) => {
  const attempt = (suggestion) =>
    trySuggestion(codebaseOf({ [path]: text }), { ...PLACE, path, startLine: 2, endLine: 2 }, suggestion);
  expect([await attempt(sound), await attempt(broken)]).toEqual([sound, null]);
});
