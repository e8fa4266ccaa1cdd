import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { editLearnings, parseLearnings } from "./learnings-file.ts";
import { loadLearnings } from "./learnings.ts";

const STORED = readFileSync(new URL("../../test/fixtures/stored/learnings-0.1.json", import.meta.url), "utf8");

test("reads what release 0.1 stored, and lupe's file beside it", async () => {
  const files = { ".reticle/learnings.json": STORED, ".lupe/learnings.json": '\uFEFF{"suppress": ["old"]}\r\n' };
  expect(await loadLearnings((path) => Promise.resolve(files[path]))).toEqual([
    { phrase: "missing timeout" },
    { phrase: "hard-coded password", path: "test/**" },
    { phrase: "Unbounded retry", path: "/src/retry.ts", source: "a dismissal", rule: "performance/retry" },
    { phrase: "old" },
  ]);
});

test.each([
  ['{"suppress": [\n"a",\n" "]}', "f:3: suppress[1] is blank"],
  ['{"suppress": [\n"a"\n"b"]}', "f:3: this is not valid JSON"],
  ['{"suppress": [{"phrase": "a", "path": "[a"}]}', "bad glob"],
  ['{"suppress": [{"phrase": "a", "path": 1}]}', 'needs text for "path"'],
  ['{"suppress": [1]}', "must be a phrase"],
  ['{"supress": ["a"]}', 'must be named "suppress"'],
  ['["a"]', "must have the shape"],
])("refuses %j", (text, message) => expect(() => parseLearnings("f", text)).toThrow(message));

test("editing keeps unknown fields", () => {
  const text = JSON.stringify({ note: 1, suppress: ["a", { phrase: "b", by: "team" }] });
  const edited = editLearnings("f", text, { keep: ({ phrase }) => phrase !== "a", add: [{ phrase: "c" }] });
  expect(JSON.parse(edited)).toEqual({ note: 1, suppress: [{ phrase: "b", by: "team" }, "c"] });
});

test("reads stored facts, and writes them back the same", () => {
  const text = readFileSync(new URL("../../test/fixtures/stored/learnings-facts.json", import.meta.url), "utf8");
  const facts = parseLearnings("f", text);
  expect(facts).toEqual([{ fact: "Amounts are whole cents" }, JSON.parse(text).facts[1]]);
  expect(editLearnings("f", "", { add: facts })).toBe(text);
  expect(parseLearnings("f", '{"facts": ["alone"]}')).toEqual([{ fact: "alone" }]);
});
