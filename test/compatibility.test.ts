import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import ts from "typescript";
import { describe, expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { checkManifest } from "../src/entry/bench/sources/manifest.ts";
import { parseCommandLine } from "../src/entry/cli/program.ts";
import { parseConfig } from "../src/entry/service/config.ts";
import { createApp } from "../src/entry/service/http.ts";
import { FORGE_KINDS, JOB, POSTPONED_REVIEW, REPOSITORY, TRIGGER } from "../src/entry/service/job.ts";
import { createWebhookMetrics } from "../src/entry/service/webhook/metrics.ts";
import { createWebhookRoutes } from "../src/entry/service/webhook/receive.ts";
import { versionOf } from "../src/entry/service/worker/catch-up.ts";
import { createWorkerMetrics } from "../src/entry/service/worker/metrics.ts";
import { SETTINGS_SCHEMA } from "../src/settings/schema.ts";
import { PROVIDERS, STRATEGIES } from "../src/settings/table.ts";
import * as library from "../src/index.ts";
import { builtCommand } from "./support/command.ts";
import { CONFIRMED, found } from "./support/model-server.ts";
import { createRepository } from "./support/repository.ts";
import { setUpReview } from "./support/review.ts";

// What each release offered. Later releases may add to it, and may take nothing away.
const read = (path) => readFileSync(new URL(path, import.meta.url), "utf8");
const stored = (name) => JSON.parse(read(`fixtures/stored/${name}`));
const newest = stored("surface-0.2.json");

describe.each(["0.1", "0.2"])("since release %s", (release) => {
  const released = stored(`surface-${release}.json`);

  test("the library keeps its exports and its types", () => {
    const entry = fileURLToPath(new URL("../src/index.ts", import.meta.url));
    const program = ts.createProgram([entry], { noResolve: true, noLib: true, types: [] });
    const checker = program.getTypeChecker();
    const exported = checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(entry)!)!);
    expect(Object.keys(library)).toEqual(expect.arrayContaining(released.exports));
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
    expect(help).toContain(`reticle ${command}`);
    expect(help.match(/--[a-z-]+/g)).toEqual(expect.arrayContaining(flags as string[]));
  });
});

test("the providers and the strategies keep their names", () => {
  expect(PROVIDERS).toEqual(expect.arrayContaining(newest.providers));
  expect(STRATEGIES).toEqual(expect.arrayContaining(newest.strategies));
});

test("the MCP server keeps its tools, and they their inputs and outputs", async () => {
  const { root: cwd, env }: any = createRepository();
  const client = new Client({ name: "test", version: "1" });
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args: [builtCommand(), "mcp"], cwd, env }),
  );
  onTestFinished(() => client.close());
  const { tools } = await client.listTools();
  for (const [name, { inputs, outputs }] of Object.entries<any>(newest.mcpTools)) {
    const { inputSchema, outputSchema }: any = tools.find((tool) => tool.name === name);
    expect(Object.keys(inputSchema.properties)).toEqual(expect.arrayContaining(inputs));
    expect(Object.keys(outputSchema.properties)).toEqual(expect.arrayContaining(outputs));
  }
});

test("the service keeps its routes and its metrics", () => {
  const unused: any = {};
  const registries = [createWebhookMetrics(unused, unused).registry, createWorkerMetrics().registry];
  const webhooks = createWebhookRoutes({ ...unused, secrets: new Map(FORGE_KINDS.map((forge) => [forge, "secret"])) });
  const { routes } = createApp(unused, unused, unused).route("/", webhooks);
  expect(routes.map(({ method, path }) => `${method} ${path}`)).toEqual(expect.arrayContaining(newest.routes));
  expect(registries.flatMap((each) => each.getMetricsAsArray().map(({ name }) => name))).toEqual(
    expect.arrayContaining(newest.metrics),
  );
});

test("what waits in the service's queue is still read", () => {
  const { job, triggers, repository, postponed, version } = stored("queue-1.json");
  expect([JOB.parse(job), REPOSITORY.parse(repository)]).toEqual([job, repository]);
  expect(triggers.map((trigger) => TRIGGER.parse(trigger))).toEqual(triggers);
  expect(POSTPONED_REVIEW.parse(postponed)).toEqual(postponed);
  expect(versionOf(version.of)).toBe(version.text);
});

test("an operator's file, with the newer settings, is still read", () => {
  const text = read("fixtures/stored/service-0.2.yaml");
  const { repositories, dailyBudgetUsd, catchUp, ...settings } = parse(text);
  const forges = Object.keys(repositories);
  expect(parseConfig("service.yaml", text)).toMatchObject({ forges, dailyBudgetUsd, catchUp, settings });
});

test("a benchmark's manifest is still read", () => {
  const manifest = stored("bench-manifest.json");
  const [{ bugs, ...entry }] = manifest.cases;
  const alsoAt = [{ path: "src/total.js", startLine: 9, endLine: 9 }];
  expect(checkManifest(manifest, "It").cases).toEqual([{ ...entry, bugs: [{ ...bugs[0], alsoAt }] }]);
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
