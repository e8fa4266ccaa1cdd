import { expect, test } from "vitest";
import { parseCommands } from "./command.ts";
import { triggerOfComment } from "./trigger.ts";

test.for([
  ["/reticle review", [{ name: "review", text: "" }]],
  ["Thanks!\r\n  /Reticle Review please", [{ name: "review", text: "please" }]],
  ["/reticle dismiss", [{ name: "dismiss", text: "" }]],
  ["/reticle dismiss `0A1b2c3d4e5f`: by design", [{ name: "dismiss", text: "`0A1b2c3d4e5f`: by design" }]],
  ["/reticle dismiss\nBy design.\n> Earlier\nMore", [{ name: "dismiss", text: "By design." }]],
  ["```\n/reticle review\n```\n/reticle dismiss", [{ name: "dismiss", text: "" }]],
  ["````\n```\n/reticle review\n````", []],
  ["> /reticle review", []],
  ["    /reticle review", []],
  ["Try /reticle review", []],
  ["/reticle reviewer", []],
  ["<!-- reticle:finding:1: -->\n/reticle dismiss", []],
])("%j", ([body, commands]: any) => {
  expect(parseCommands(body)).toEqual(commands);
});

test("a comment with both commands asks for a review, which applies dismissals too", () => {
  const comment = { body: "/reticle dismiss 0a1b2c3d4e5f\n/reticle review", author: "maintainer" };
  expect(triggerOfComment(comment)).toEqual({ kind: "request", by: "maintainer" });
});
