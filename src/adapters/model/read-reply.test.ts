import fc from "fast-check";
import { expect, test } from "vitest";
import { readReply } from "./read-reply.ts";

const RUNS = { seed: 1, numRuns: Number(process.env.PROPERTY_RUNS ?? 300) };
const findings = {
  jsonSchema: { properties: { findings: {} } },
  read: (json) => (Array.isArray(json) ? json : Array.isArray(json.findings) ? json.findings : undefined),
};
const REPLY = '{"findings": ["a"]}';

test.each([
  REPLY,
  `\ufeff \n${REPLY}\n`,
  `Here it is:\n\`\`\`json\n${REPLY}\n\`\`\`\nDone.`,
  `The block \`if (x) {\` and the type string[] are fine. ${REPLY}`,
  `<think>Maybe {"findings": ["a long first idea"]} or {"findings": [</think>${REPLY}`,
  `Maybe {"findings": ["a long first idea"]}.</think>\n${REPLY}`,
  `[THINK]{"findings": ["a long first idea"]}[/THINK]${REPLY}`,
  `<|channel|>analysis<|message|>{"findings": []}<|end|><|channel|>final<|message|>${REPLY}`,
  `It strips <think> tags. ${REPLY} Again: ${REPLY}`,
  JSON.stringify(REPLY),
  `Settings such as { retries: 3, timeoutSeconds: 10 } are fine. ${REPLY}`,
  '{"findings": ["a",],}',
  "{'findings': ['a']}",
  '{findings: ["a"]}',
  '{"findings": [ // on a 5" disk }\n "a" /* ] */]}',
  `With { url: https://a.test } it works. ${REPLY}`,
  '{"summary": "one\ntwo", "findings": ["a"]}',
  '{"summary": "It strips </think> and ``` from {text", "findings": ["a"]}',
])("reads %j", (text) => {
  expect(readReply(text, findings)).toMatchObject({ ok: true, value: ["a"] });
});

test.each([
  ["", "empty"],
  ["<think>Nothing.</think>\n", "empty"],
  [`<think>So far ${REPLY}`, "cut-off"],
  ['{"findings": [{"title": "a"}', "cut-off"],
  ['{"findings": [{"title": "a"}}', "cut-off"],
  ['For example {"findings": []}. Now: {"findings": [{"title": "a', "cut-off"],
  ["I cannot review the type string[] or {}.", "unclear"],
  ['I should answer {"findings": [...]}', "unclear"],
  ['{"findings": [//{"title": "a"}]}', "cut-off"],
  ['{"findings": [/*{"title": "a"}]}', "cut-off"],
  ['{"findings": [/* {"title": "a"} */]}', "unclear"],
  ['{"error": "busy"}', "unclear"],
  [`${REPLY} Or else {"findings": ["b"]}`, "unclear"],
  ['{"findings": ["a"], "findings": []}', "unclear"],
  ["null", "unclear"],
])("does not take %j for a reply", (text, problem) => {
  expect(readReply(text, findings)).toMatchObject({ ok: false, problem });
});

const jsonText = fc.array(fc.jsonValue({ maxDepth: 3 })).map((values) => JSON.stringify({ findings: values }, null, 1));

test("a reply in a fence reads as it would alone, and no beginning of it reads at all", () => {
  const property = fc.property(jsonText, fc.nat(), (text, cut) => {
    expect(readReply(`Sure:\n\`\`\`json\n${text}\n\`\`\``, findings)).toMatchObject({
      ok: true,
      value: JSON.parse(text).findings,
    });
    expect(readReply(text.slice(0, cut % text.length), findings).ok).toBe(false);
  });
  fc.assert(property, RUNS);
});

test("never throws on a jumble of JSON's pieces", () => {
  const piece = fc.constantFrom(
    ..."{}[]\"',:\\\n/*“`a1 ".split(""),
    '"findings"',
    '{"',
    "<think>",
    "</think>",
    "...",
    "\ud800",
  );
  const property = fc.property(fc.array(piece, { maxLength: 80, size: "max" }), (pieces) => {
    expect(readReply(pieces.join(""), findings)).toHaveProperty("ok");
  });
  fc.assert(property, RUNS);
});

test.each(['{"a":', "[", "{ ", "{a:1}", "<think>", "\\"])("ends on a huge run of %j", (piece) => {
  expect(readReply(`${piece.repeat(50_000)}x${"}".repeat(50_000)}`, findings).ok).toBe(false);
});

test("gives up on a run of stray quotes that repair would spend minutes on", () => {
  expect(readReply(`{a:[${"'a".repeat(45_000)}]}`, findings)).toMatchObject({ ok: false, problem: "unclear" });
});
