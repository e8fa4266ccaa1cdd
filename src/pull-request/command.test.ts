import { expect, test } from "vitest";
import { parseCommands, parseReviewRequest } from "./command.ts";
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
  ["/reticle reviewer", [{ name: "unknown", text: "reviewer" }]],
  ["/reticle", [{ name: "help", text: "" }]],
  ["/reticle: pause.", [{ name: "pause", text: "." }]],
  ["/reticle.yaml is wrong", []],
  ["/reticle ask Why?\n```\ncode\n```\n> Earlier", [{ name: "ask", text: "Why?\n```\ncode\n```" }]],
  ["@reticle why?", []],
  ["<!-- reticle:finding:1: -->\n/reticle dismiss", []],
])("%j", ([body, commands]: any) => {
  expect(parseCommands(body)).toEqual(commands);
});

test.for([
  ["@reticle why?", [{ name: "ask", text: "why?" }]],
  ["> It throws.\n\nIt cannot, @Reticle.\n-- \nA signature", [{ name: "ask", text: "It cannot, ." }]],
  ["Reticle, the router checks it", [{ name: "ask", text: "the router checks it" }]],
  ["/reticle the router checks it", [{ name: "ask", text: "the router checks it" }]],
  ["/reticle why?", [{ name: "ask", text: "why?" }]],
  ["/reticle dismis the router checks it", [{ name: "unknown", text: "dismis" }]],
  ["> @reticle why?\n\nI agree", []],
  ["reticle is right, see `@reticle`, @reticle/core and me@reticle.example", []],
])("in our thread: %j", ([body, commands]: any) => {
  expect(parseCommands(body, true)).toEqual(commands);
});

test.for([
  ["please", { full: false, thorough: false, focus: "" }],
  ["Full, thorough", { full: true, thorough: true, focus: "" }],
  ["thorough the locking", { full: false, thorough: true, focus: "thorough the locking" }],
  ["fullscreen mode", { full: false, thorough: false, focus: "fullscreen mode" }],
])("/reticle review %s", ([text, request]: any) => {
  expect(parseReviewRequest(text)).toEqual(request);
});

test("a comment with both commands asks for a review, which applies dismissals too", () => {
  const comment = { body: "/reticle dismiss 0a1b2c3d4e5f\n/reticle review", author: "maintainer" };
  expect(triggerOfComment(comment)).toMatchObject({ kind: "request", by: "maintainer" });
});
