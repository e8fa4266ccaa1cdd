import { expect, test } from "vitest";
import { findLines } from "./find-lines.ts";

const TEXT = [
  "save(user.name);",
  "a();",
  "b();",
  "  save(user.name);",
  "close();",
  "await send(user.email, body);",
].join("\n");

test.for([
  ["of equal lines, the nearest above", "save(user.name);", 2, 1],
  ["of equal lines, the nearest below", "save(user.name);", 3, 4],
  ["the whole snippet before nearness", "save(user.name);\nclose();", 1, 4],
  ["nothing for other code", "return total / count;", 1, undefined],
  ["a line that was edited a little", "send(user.email, body);", 1, 6],
  ["nothing for an empty snippet", "", 1, undefined],
])("finds %s", ([, snippet, near, line]: any) => {
  expect(findLines(TEXT, snippet, near)?.startLine).toBe(line);
});
