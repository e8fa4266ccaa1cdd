import { describe, expect, test } from "vitest";
import { startOllamaFake } from "../../../../test/support/ollama.ts";
import { DEFAULT_SETTINGS } from "../../../settings/settings.ts";
import { connectOllama } from "./connect.ts";
import { ollamaProfiles } from "./profiles.ts";

const SCHEMA = { type: "object", properties: { sure: { type: "boolean" } }, required: ["sure"] };
const NEVER = new AbortController().signal;

async function connect(fake = {}, settings = {}) {
  const server = await startOllamaFake(fake);
  const progress = [];
  const { endpoint, profiles } = await connectOllama({
    settings: { ...DEFAULT_SETTINGS, provider: "ollama", models: { review: "coder" }, ...settings },
    env: { OLLAMA_HOST: server.url },
    onProgress: (event) => progress.push(event),
  });
  const format = { name: "verify", jsonSchema: SCHEMA };
  const call = { model: profiles.review.id, system: "Rules.", shared: undefined, user: "Code.", format };
  const ask = (fields = {}) =>
    endpoint.complete({ ...call, maxOutputTokens: 100, signal: NEVER, onActivity() {}, ...fields });
  return { server, endpoint, profiles, progress, ask };
}

test("asks for the schema, sets the window, and forbids the server to cut or think", async () => {
  const { ask, server, progress } = await connect({ reply: () => '{"sure": true, "note": "naïve 🎯"}' });

  expect(await ask({ shared: "Intent." })).toEqual({
    ok: true,
    value: '{"sure": true, "note": "naïve 🎯"}',
    tokens: { inputTokens: 5, outputTokens: 9 },
  });
  expect(server.chats()).toEqual([
    {
      model: "coder",
      messages: [
        { role: "system", content: "Rules." },
        { role: "user", content: "Intent.\n\nCode." },
      ],
      stream: true,
      format: SCHEMA,
      think: false,
      truncate: false,
      shift: false,
      options: { num_ctx: 16_384, num_predict: 100, temperature: 0 },
    },
  ]);
  expect(progress[0]).toMatchObject({ kind: "local-model", phase: "writing" });
});

test("keeps one window for calls of any size, and no larger than the model's own", async () => {
  const { ask, server, profiles } = await connect({ models: { coder: { window: 8192 } } });
  await ask();
  await ask({ user: "x".repeat(9000), maxOutputTokens: 2000 });

  expect(server.chats().map(({ options }) => options.num_ctx)).toEqual([8192, 8192]);
  expect(profiles.verify).toMatchObject({ id: "coder", contextWindow: 8192, maxOutputTokens: 2048, small: true });
});

test("sends the user's fields and effort", async () => {
  const { ask, server } = await connect({}, { effort: "low", extraBody: { options: { seed: 1 } } });
  await ask();
  expect(server.chats()).toMatchObject([{ think: "low", options: { seed: 1, num_predict: 100 } }]);
});

test("leaves a model's thinking out of the reply", async () => {
  const parts = [{ message: { content: "", thinking: "Hmm {" } }, { message: { content: "{}" }, done: true }];
  const { ask } = await connect({ reply: () => ({ parts }) });
  expect(await ask()).toMatchObject({ ok: true, value: "{}" });
});

describe("a prompt that does not fit is too long, never cut", () => {
  const TOO_LONG = { ok: false, cause: "too-long", contextWindow: 2000 };

  test("when its size says so, without a request", async () => {
    const { ask, server } = await connect({}, { contextWindow: 2000 });
    expect(await ask({ user: "x".repeat(6000) })).toMatchObject(TOO_LONG);
    expect(server.chats()).toEqual([]);
  });

  test.each([true, false])("when dense text overflows a server that heeds `truncate`: %s", async (heedsTruncate) => {
    const { ask } = await connect({ bytesPerToken: 1, heedsTruncate }, { contextWindow: 2000 });
    expect(await ask({ user: "1".repeat(3000) })).toMatchObject(TOO_LONG);
  });

  test("when the server counts far fewer tokens than were sent", async () => {
    const { ask } = await connect({ bytesPerToken: 20 }, { contextWindow: 2000 });
    expect(await ask({ user: "x".repeat(4000) })).toMatchObject(TOO_LONG);
  });
});

test("a reply that reaches the output limit is truncated, with its tokens counted", async () => {
  const { ask } = await connect({ reply: () => "x".repeat(1000) });
  expect(await ask()).toMatchObject({ ok: false, cause: "truncated", tokens: { outputTokens: 100 } });
});

test("names the command for a model that is not pulled, and for a server that is not running", async () => {
  const { ask, server } = await connect({ models: {} });
  expect(await ask()).toMatchObject({ retry: "never", message: expect.stringContaining("`ollama pull coder`") });

  await server.stop();
  // The first call may still meet the connection that the server has just closed.
  await ask();
  expect(await ask()).toMatchObject({ retry: "never", message: expect.stringContaining("`ollama serve`") });
});

test.each([
  [{ status: 503, error: "server busy" }, "later", "server busy"],
  [{ status: 400, error: "bad\nformat" }, "no", "bad format"],
  [{ status: 401, error: "unauthorized" }, "never", "ollama signin"],
  [{ status: 500, error: "model requires more system memory (9 GiB)" }, "never", "Lower contextWindow"],
  [{ parts: [{ message: { content: "{}" } }, { error: "runner crashed" }] }, "later", "runner crashed"],
  [{ parts: [{ message: { content: "{}" } }] }, "later", "broke off"],
])("explains %j", async (answer, retry, words) => {
  const { ask } = await connect({ reply: () => answer });
  expect(await ask()).toMatchObject({ cause: "unavailable", retry, message: expect.stringContaining(words) });
});

test("stops waiting on abort", async () => {
  const controller = new AbortController();
  const { ask } = await connect({ reply: () => new Promise(() => controller.abort()) });
  expect(await ask({ signal: controller.signal })).toMatchObject({ ok: false, cause: "interrupted" });
});

test("embeds texts in order", async () => {
  const { endpoint } = await connect({ models: { coder: {}, embedder: {} } });
  const { value, tokens } = await endpoint.embed("embedder", ["a", "bcd"], NEVER);
  expect(value.map(([length]) => length)).toEqual([1, 3]);
  expect(tokens).toEqual({ inputTokens: 7, outputTokens: 0 });
});

describe("only a model that runs on the server is small and free", () => {
  test.each([
    ["coder:7b", true],
    ["cloud", true],
    ["soundcloud:latest", true],
    ["big:cloud", false],
    ["big:480b-cloud", false],
  ])("%s", (review, local) => {
    const { deep } = ollamaProfiles({ ...DEFAULT_SETTINGS, models: { review } });
    expect([deep.small, deep.price?.worstCaseUsd(1000, 1000)]).toEqual([local, local ? 0 : undefined]);
  });

  test("a cloud model has the price that the settings give it", () => {
    const modelPrices = { "big:cloud": { input: 1, output: 3 } };
    const { review } = ollamaProfiles({ ...DEFAULT_SETTINGS, models: { review: "big:cloud" }, modelPrices });
    expect(review.price?.costUsd({ inputTokens: 1e6, outputTokens: 1e6 })).toBe(4);
  });

  test.each([
    ["breaks off", { message: { content: "{" } }],
    ["ends without its counts", { message: { content: "{}" }, done: true }],
  ])("a cloud model's reply that %s is not taken for free", async (_, part) => {
    const models = { coder: { remoteHost: "https://cloud.example" } };
    const { ask } = await connect({ models, reply: () => ({ parts: [part] }) });
    expect(await ask()).toHaveProperty("tokens", undefined);
  });

  test("a cloud model under another name, which is told the schema", async () => {
    const { profiles, ask, server } = await connect({ models: { coder: { remoteHost: "https://cloud.example" } } });
    await ask();
    expect(profiles.review).toMatchObject({ small: false, price: undefined });
    expect(server.chats()[0].messages[0].content).toContain(JSON.stringify(SCHEMA));
  });
});
