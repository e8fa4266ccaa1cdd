import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import ts from "typescript";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { parseCommandLine } from "../src/entry/cli/program.ts";
import { SETTINGS_SCHEMA } from "../src/settings/schema.ts";
import * as library from "../src/index.ts";
import { CONFIRMED, found } from "./support/model-server.ts";
import { setUpReview } from "./support/review.ts";

// What release 0.1 offered. Later releases may add to it, and may take nothing away.
const read = (path) => readFileSync(new URL(path, import.meta.url), "utf8");
const stored = (name) => JSON.parse(read(`fixtures/stored/${name}`));
const released = stored("surface-0.1.json");

test("the library keeps its exports", () => {
  expect(Object.keys(library)).toEqual(expect.arrayContaining(released.exports));
});

test("the library keeps its exported types", () => {
  const entry = fileURLToPath(new URL("../src/index.ts", import.meta.url));
  const program = ts.createProgram([entry], { noResolve: true, noLib: true, types: [] });
  const checker = program.getTypeChecker();
  const exported = checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(entry)!)!);
  expect(exported.map(({ name }) => name)).toEqual(expect.arrayContaining(released.types));
});

test("the settings keep their keys, and the Action its inputs and outputs", () => {
  const { inputs, outputs } = parse(read("../action.yml"));
  expect(Object.keys(SETTINGS_SCHEMA.shape)).toEqual(expect.arrayContaining(released.settings));
  expect(Object.keys(inputs)).toEqual(expect.arrayContaining(released.actionInputs));
  expect(Object.keys(outputs)).toEqual(expect.arrayContaining(released.actionOutputs));
});

test.each(Object.entries(released.flags))("reticle %s keeps its flags", async (command, flags) => {
  let help = "";
  await parseCommandLine([command, "--help"])({ stdout: { write: (text) => (help += text) } } as any);
  expect(help.match(/--[a-z-]+/g)).toEqual(expect.arrayContaining(flags as string[]));
});

test("the report and the plan keep their fields", async () => {
  const evidence = [{ path: "user.js", startLine: 1, endLine: 1, quote: "export let user = null;" }];
  const bug = { path: "name.js", quote: "show(user.name);", suggestion: "show(user?.name);", evidence };
  const { review, plan } = await setUpReview({
    before: { "user.js": "export let user = null;\n" },
    after: { "name.js": "show(user.name);\n", "yarn.lock": "a\n", "notes.md": "A note.\n" },
    handlers: { find: found(bug, { ...bug, quote: "invented();" }), verify: CONFIRMED },
    settings: { maxFiles: 1, modelPrices: { finder: { input: 2, output: 10 }, verifier: { input: 1, output: 5 } } },
  });
  expect(shapeOf(await review())).toMatchObject(shapeOf(stored("report-1.json")));
  expect(shapeOf(await plan())).toMatchObject(shapeOf(stored("plan-1.json")));
});

test("the renderers still take a stored report", () => {
  const { renderCodeQuality, renderJson, renderMarkdown, renderSarif, renderTerminal } = library;
  for (const render of [renderCodeQuality, renderJson, renderMarkdown, renderSarif, renderTerminal]) {
    expect(render(stored("report-1.json"))).toContain("The value can be null here");
  }
});

/** The same structure, with the name of each value's type in its place. */
function shapeOf(value) {
  if (Array.isArray(value)) return value.map(shapeOf);
  if (value === null || typeof value !== "object") return value === null ? "null" : typeof value;
  return Object.fromEntries(Object.entries(value).map(([key, field]) => [key, shapeOf(field)]));
}
