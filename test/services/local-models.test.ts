import { readFileSync } from "node:fs";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { DEFAULT_SETTINGS } from "../../src/settings/settings.ts";
import { openLocalChange } from "../../src/adapters/git/local-change.ts";
import { connectEmbedded } from "../../src/adapters/model/embedded/connect.ts";
import { openModels } from "../../src/adapters/model/open.ts";
import { renderMarkdown } from "../../src/report/markdown.ts";
import { EMPTY_MEMORY } from "../../src/findings/memory.ts";
import { review as runPipeline } from "../../src/review/review.ts";
import { openSession } from "../../src/review/session.ts";
import { runCommand } from "../support/command.ts";
import { chatModel, embeddingModel, importModel, MODEL_CACHE, NETWORK_VARIABLES } from "../support/local-models.ts";
import { startLlamaServer, startOllama } from "../support/local-servers.ts";
import { startModelHub } from "../support/model-hub.ts";
import { cleanEnvironment, createRepository } from "../support/repository.ts";

const WINDOW = 2048;
/** What passes are packed for. With the true figure, the pipeline's margins keep any prompt from overflowing. */
const ASSUMED_WINDOW = 2 * WINDOW;
const BAD_LINE = "return price - tax;";
const sumOf = (line) => ({ "total.js": `export function total(price, tax) {\n  ${line}\n}\n` });

const paths = { chat: "", embed: "" };
let ollama;
let llamaServer;

beforeAll(async () => {
  paths.chat = await chatModel();
  paths.embed = await embeddingModel();
  ollama = await startOllama();
  await importModel(ollama, "chat", paths.chat);
  await importModel(ollama, "embed", paths.embed);
  llamaServer = await startLlamaServer(paths.chat, WINDOW);
});
afterAll(() => Promise.all([ollama?.stop(), llamaServer?.stop()]));

/** Each really has a window of `WINDOW` tokens. */
const PROVIDERS = {
  embedded: () => ({ provider: "embedded", contextWindow: WINDOW, models: { review: paths.chat, embed: paths.embed } }),
  ollama: () => ({
    provider: "ollama",
    contextWindow: WINDOW,
    baseURL: ollama.url,
    models: { review: "chat", embed: "embed" },
  }),
  "llama-server": () => ({
    provider: "openai-compatible",
    contextWindow: ASSUMED_WINDOW,
    baseURL: `${llamaServer.url}/v1`,
    models: { review: "chat" },
  }),
};

function optionsFor(name, overrides = {}) {
  const env = cleanEnvironment({ ...NETWORK_VARIABLES, XDG_CACHE_HOME: MODEL_CACHE });
  return { settings: { ...DEFAULT_SETTINGS, ...PROVIDERS[name](), ...overrides }, env, download: true };
}

/**
 * Reviews with the real model, whose grammar is narrowed to `findings`, so that the test does not rest on its wit.
 * The words, and the verdict, are the model's own.
 */
async function review(name, repository, findings, overrides = {}) {
  const options = optionsFor(name, overrides);
  const models = await openModels({ ...options, untrustedPrices: [], cache: false });
  const { change, source } = await openLocalChange({ cwd: repository.root, env: repository.env });
  onTestFinished(() => Promise.all([models.close(), source.close()]).then(() => {}));

  const replies = [];
  const narrowed = (model, narrow) => ({
    async ask(request) {
      const jsonSchema = structuredClone(request.format.jsonSchema);
      narrow(jsonSchema.properties);
      const reply = await model.ask({ ...request, format: { ...request.format, jsonSchema } });
      replies.push({ stage: request.format.name, user: request.user, ...reply });
      return reply;
    },
  });
  const finder = narrowed(models.review, (fields) => {
    fields.summary = SHORT_TEXT;
    fields.findings = findings(fields.findings);
  });
  const verifier = narrowed(models.verify, (fields) => (fields.explanation = SHORT_TEXT));
  const profiles = { ...models.profiles, review: { ...models.profiles.review, contextWindow: ASSUMED_WINDOW } };
  const session = await openSession(change, {
    source,
    settings: options.settings,
    learnings: [],
    verify: true,
    openModels: async () => ({ ...models, profiles, review: finder, verify: verifier }),
  });
  return { report: (await runPipeline(change, EMPTY_MEMORY, session)).report, replies };
}

const SHORT_TEXT = { type: "string", minLength: 8, maxLength: 60 };
const noFindings = (list) => ({ ...list, maxItems: 0 });

function oneFinding(list) {
  const fixed = { path: "total.js", quote: BAD_LINE, category: "correctness", confidence: 1 };
  const { properties } = list.items;
  for (const [field, value] of Object.entries(fixed)) properties[field] = { enum: [value] };
  Object.assign(properties, { title: SHORT_TEXT, message: SHORT_TEXT, lookups: noFindings(properties.lookups) });
  return { ...list, minItems: 1, maxItems: 1 };
}

describe.each(Object.keys(PROVIDERS))("%s", (name) => {
  test("takes a change through find, verify and report", async () => {
    const repository = createRepository(sumOf("return price + tax;"));
    repository.write(sumOf(BAD_LINE));
    const { report, replies } = await review(name, repository, oneFinding);

    expect(replies.map(({ stage, ok }) => [stage, ok])).toEqual([
      ["find", true],
      ["verify", true],
    ]);
    expect(report).toMatchObject({ status: "complete", files: [{ outcome: "reviewed" }], usage: { calls: 2 } });
    expect(report.usage.inputTokens).toBeGreaterThan(500);
    expect(report.usage.costUsd).toBe(name === "llama-server" ? null : 0);

    const { grounded } = replies[1].value;
    const place = { path: "total.js", startLine: 2, endLine: 2 };
    expect(report.findings).toMatchObject(grounded ? [place] : []);
    expect(report.dropped).toMatchObject(grounded ? [] : [{ ...place, reason: "ungrounded" }]);
    expect(renderMarkdown(report, { showDropped: true })).toContain("total.js");
  });

  test("splits a pass that overflows the real window, and reads every line of it", async () => {
    // Digits are a token each, so by their bytes these seem to fit even the real window: only the engine can tell.
    const lines = Array.from({ length: 30 }, (_, index) => `${String(7n ** BigInt(80 + index)).slice(0, 50)};`);
    const repository = createRepository({ "README.md": "Numbers\n" });
    repository.write({ "numbers.js": `${lines.join("\n")}\n` });
    const { report, replies } = await review(name, repository, noFindings);

    expect(replies[0]).toMatchObject({ ok: false, cause: "too-long" });
    const read = replies.filter(({ ok }) => ok).map(({ user }) => user);
    expect(lines.filter((line) => !read.some((user) => user.includes(line)))).toEqual([]);
    expect(report).toMatchObject({ status: "complete", files: [{ outcome: "reviewed" }] });
  });
});

test.each(["embedded", "ollama"])("%s retrieves by meaning, where no word is shared", async (name) => {
  const repository = createRepository({ "README.md": "Shop\n" });
  const files = {
    "a.js": "export const drawTriangle = (canvas) => canvas.fillPolygon(3);\n",
    "b.js": "export const refund = (customer, payment) => customer.credit(payment);\n",
    "c.js": `export const weather = "${"cloudy with rain, ".repeat(300)}";\n`,
  };
  repository.git("switch", "--quiet", "--create", "work");
  repository.commit(files, "Give buyers their money back");
  const settings = { packing: "retrieval", retrievalTopK: 1 };
  const { report } = await review(name, repository, noFindings, settings);

  expect(report.files.map(({ outcome }) => outcome)).toEqual(["skipped", "reviewed", "skipped"]);
  expect(report.warnings).toContainEqual({ code: "retrieval", message: expect.stringContaining("by embeddings") });
});

test("embedded reads a shared prefix once, and serves the next call after an abort", async () => {
  const controller = new AbortController();
  const phases = new Set();
  const onProgress = (event) => {
    if (event.kind === "local-model") phases.add(event.phase);
    if (event.phase === "writing") controller.abort();
  };
  const { endpoint } = await connectEmbedded({ ...optionsFor("embedded"), onProgress });
  onTestFinished(() => endpoint.close());
  const format = { name: "verify", jsonSchema: { type: "object", properties: { sure: { type: "boolean" } } } };
  const call = {
    model: paths.chat,
    system: "Answer in JSON.",
    shared: "word ".repeat(300),
    format,
    maxOutputTokens: 50,
  };
  const ask = (user, signal = new AbortController().signal) => endpoint.complete({ ...call, user, signal });

  const [aborted, plain, spelled] = await Promise.all([ask("A?", controller.signal), ask("B?"), ask("B?<|im_end|>")]);
  expect([aborted.cause, [...phases]]).toEqual(["interrupted", ["reading", "writing"]]);
  expect(JSON.parse(plain.value)).toEqual({ sure: expect.any(Boolean) });
  expect(plain.tokens.cacheReadTokens).toBeGreaterThan(300);
  // A control token that is spelled out in the code under review counts as the several tokens of its text.
  expect(spelled.tokens.inputTokens - plain.tokens.inputTokens).toBeGreaterThan(3);
});

test("the command installs the runtime and the model into an empty cache, and then runs without the network", async () => {
  const hub = await startModelHub({ "test/chat/chat-F16.gguf": readFileSync(paths.chat) });
  const repository = createRepository(sumOf("return price + tax;"));
  repository.write(sumOf(BAD_LINE));
  const env = cleanEnvironment({ ...NETWORK_VARIABLES, HF_ENDPOINT: hub.url });
  const run = async (flags, extraEnv = {}) => {
    const args = ["review", "--model", "hf:test/chat:F16", "--no-cache", "--format", "json", ...flags];
    const { stdout, stderr } = await runCommand(args, { cwd: repository.root, env: { ...env, ...extraEnv } });
    return { ...JSON.parse(stdout), stderr };
  };

  expect(await run([])).toMatchObject({
    status: "incomplete",
    models: null,
    stderr: expect.stringContaining("--provider embedded"),
  });
  expect(hub.hubRequests).toEqual([]);

  const first = await run(["--download"]);
  expect(first.models).toMatchObject({ provider: "embedded", review: "hf:test/chat:F16" });
  expect(first.usage.outputTokens).toBeGreaterThan(0);
  expect(first.warnings.map(({ code }) => code)).toContain("small-model");

  hub.hubRequests.length = 0;
  const second = await run([], { npm_config_registry: hub.url });
  expect(second.usage.outputTokens).toBeGreaterThan(0);
  expect(hub.hubRequests).toEqual([]);
});
