import { expect, test } from "vitest";
import { findSymptom, searchesSource } from "./run-test.ts";

test.each([
  ["the run's own words", "assert.equal(f(), 1);", "a\nNaN !== 1", "NaN !== 1", 1],
  ["words over two lines", "f();", "a\n  + NaN\n\n  - 1", "+ NaN - 1", 1],
  ["the message of an assertion that failed", 'assert.ok(f(), "too low");', "AssertionError: too low", "too low", 0],
  ["an error that the name mentions too", 'it("no TypeError", f);', "✖ no TypeError\nTypeError: x", "TypeError", 1],
  ["a test's name", 'test("gives NaN", () => {', "not ok 1 - gives NaN\nother", "NaN", undefined],
  ["a function's name", "def test_overflow():", "FAILED t.py::test_overflow", "overflow", undefined],
  ["what it prints anyway", 'print("too low")', "too low\nother", "too low", undefined],
  ["a code frame", 'expect(f(), "too low").toBe(1);', '  7|   expect(f(), "too low").toBe(1);', "too low", undefined],
  ["a frame that is cut", 'expect(f(), "too low").toBe(1);', '> 7 | expect(f(), "too low").t…', "too low", undefined],
  ["a quoted comment", "x = f()  # gives None", ">       x = f()  # gives None\nE   KeyError", "gives None", undefined],
  ["the test's path", "f();", "not ok bug.test.js", "bug", undefined],
  ["no symptom", "f();", "Error", " ", undefined],
])("the symptom, in %s", (_, content, output, symptom, line) => {
  expect(findSymptom(output, symptom, { path: "bug.test.js", content })).toBe(line);
});

test.each([
  ['const text = readFileSync(new URL("./cart.js", import.meta.url), "utf8");', true],
  ['const file = join(root, "src", "cart.js");\nconst text = await fs.readFile(file);', true],
  ['assert "0" in Path("src/cart.py").read_text()', true],
  ['assert "0" in inspect.getsource(total)', true],
  ['import { total } from "./cart.js";\nassert.match(total.toString(), /, 0/);', true],
  ['const url = new URL("./cart.js", import.meta.url);\nreadFileSync(url);', true],
  ['const cart = require("./cart.js");\nassert.match(cart.total.toString(), /, 0/);', true],
  ["grep -q ', 0' src/cart.js", true],
  ['import { total } from "./cart.js";\ntotal(JSON.parse(readFileSync("items.json"))).toString();', false],
  ['spawnSync(process.execPath, ["src/cart.js"]);\nreadFileSync(out);', false],
])("%s searches the source: %s", (content, expected) => {
  expect(searchesSource({ path: "t", content }, ["src/cart.js", "src/cart.py", "items.json"])).toBe(expected);
});
