import { runCommand } from "./command.ts";
import { CONFIRMED, found, startModelServer } from "./model-server.ts";
import { createRepository } from "./repository.ts";

export const GOOD = "  return items.reduce((sum, item) => sum + item, 0);";
export const BAD = "  return items.reduce((sum, item) => sum + item);";
export const cart = (line, above = "") => `${above}export function total(items) {\n${line}\n}\n`;

export function testOf(body, name = "an empty cart is free") {
  const imports =
    'import assert from "node:assert";\nimport test from "node:test";\nimport * as cart from "./cart.mjs";';
  return { path: "bug.test.mjs", content: `${imports}\ntest("${name}", async () => {\n  ${body}\n});\n` };
}
export const EMPTY_CART = { test: testOf("assert.equal(cart.total([]), 0);"), symptom: "Reduce of empty array" };
export const BUG = {
  path: "cart.mjs",
  startLine: 2,
  endLine: 2,
  quote: BAD,
  title: "An empty cart throws",
  suggestion: GOOD,
};
export const SHOP = {
  ".reticle.yaml": "reproduce:\n  command: node --test {file}\n",
  "cart.mjs": cart(GOOD),
  "cart.test.mjs": testOf("assert.equal(cart.total([1, 2]), 3);", "adds up").content,
};

/** A working tree whose change makes an empty cart throw, and a model that finds that and writes its test. */
export async function setUpShop({
  before = SHOP,
  after = { "cart.mjs": cart(BAD) },
  bug = {},
  handlers = {},
}: any = {}) {
  const repository = createRepository(before);
  repository.write(after);
  const model = await startModelServer({
    find: found({ ...BUG, ...bug }),
    verify: CONFIRMED,
    reproduce: EMPTY_CART,
    ...handlers,
  });
  const run = (...args) => runCommand(args, { cwd: repository.root, env: repository.env });
  const json = async (...args) => {
    const { stdout, stderr, exitCode } = await run(...args, "--format", "json");
    return { ...JSON.parse(stdout || "{}"), stderr, exitCode };
  };
  const review = (...flags) => json("review", "--uncommitted", "--no-cache", ...model.flags, ...flags);
  return { repository, model, run, json, review };
}
