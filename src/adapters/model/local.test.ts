import { expect, onTestFinished, test, vi } from "vitest";
import { Ajv } from "ajv";
import { finderFormat } from "../../review/find/reply.ts";
import { recheckFormat, verdictFormat } from "../../review/verify/reply.ts";
import { startPace, boundedSchema } from "./local.ts";

test("reports speed and time left, not too often, and promises nothing once the guess is passed", () => {
  vi.useFakeTimers({ toFake: ["performance"] });
  onTestFinished(() => void vi.useRealTimers());
  const events: unknown[] = [];
  const pace = startPace("writing", 100, (event) => events.push(event));
  const after = (elapsedMs, doneTokens) => {
    vi.advanceTimersByTime(elapsedMs);
    pace(doneTokens);
  };
  after(2000, 20);
  after(100, 21);
  after(8900, 110);

  expect(events).toEqual([
    { kind: "local-model", phase: "writing", tokensPerSecond: 10, secondsLeft: 8 },
    { kind: "local-model", phase: "writing", tokensPerSecond: 10, secondsLeft: null },
  ]);
});

const formats = [true, false].flatMap((brief) => [finderFormat({ brief, mayLookUp: true }), verdictFormat(brief)]);

function* nodesOf(value) {
  if (typeof value !== "object" || value === null) return;
  yield value;
  for (const child of Object.values(value)) yield* nodesOf(child);
}

test.each([...formats, recheckFormat()])("every string and list of a $name reply has an end", ({ jsonSchema }) => {
  const isEndless = ({ type, maxLength, maxItems, anyOf }) =>
    anyOf || Array.isArray(type) || (type === "string" && !maxLength) || (type === "array" && !maxItems);
  expect([...nodesOf(boundedSchema(jsonSchema))].filter(isEndless)).toEqual([]);
});

test("accepts what the schema did, up to the bounds", () => {
  const list = { type: "array", items: { type: ["string", "null"] } };
  const accepts = new Ajv().compile(boundedSchema({ type: "object", properties: { list }, required: ["list"] }));
  const replies = [
    { list: ["a", null] },
    {},
    { list: [1] },
    { list: ["a".repeat(1000)] },
    { list: Array(9).fill("a") },
  ];
  expect(replies.map((reply) => accepts(reply))).toEqual([true, false, false, false, false]);
});
