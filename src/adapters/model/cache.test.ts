import { cpSync, readdirSync, readFileSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { startModelServer } from "../../../test/support/model-server.ts";
import { compatible } from "../../../test/support/providers/chat.ts";
import { FORMAT, open, question } from "../../../test/support/providers/question.ts";
import { KEY, startProvider } from "../../../test/support/providers/server.ts";
import { scratchFolder } from "../../../test/support/repository.ts";
import { NO_USAGE } from "../../core/usage.ts";
import { openReplyCache } from "./cache.ts";

const entry = (reply) => ({ reply, usage: NO_USAGE, elapsedMs: 1 });

function scratchCache() {
  const env = { XDG_CACHE_HOME: scratchFolder() };
  const folder = join(env.XDG_CACHE_HOME, "reticle", "replies");
  return { env, folder, files: () => readdirSync(folder).map((name) => join(folder, name)) };
}

test("a second run replays the reply for nothing, and reports what it first cost", async () => {
  const { env } = scratchCache();
  const server = await startModelServer({ find: { answer: "yes" } });
  const events: Record<string, unknown>[] = [];
  const run = () => open(server.settings, { env, cache: true, onCall: (event) => events.push(event) });
  await (await run()).review.ask(question());

  const again = await run();
  const reply = await again.review.ask(question({ outputTokens: { wanted: 9, floor: 9 } }));
  expect([reply, again.usage()]).toEqual([{ ok: true, value: "yes", usage: NO_USAGE }, NO_USAGE]);
  expect(events).toEqual([
    expect.objectContaining({ role: "review", replayed: false }),
    { ...events[0], replayed: true },
  ]);
});

test("another endpoint, model, schema or prompt is a miss, and so is --no-cache", async () => {
  const options = { env: scratchCache().env, cache: true };
  const [server, other] = await Promise.all([1, 2].map(() => startModelServer({ find: { answer: "yes" } })));
  const models = await open(server.settings, options);
  const format = { ...FORMAT, jsonSchema: { type: "object" } };
  for (const fields of [{}, { system: "2" }, { shared: "3" }, { prefix: "3" }, { user: "4" }, { format }])
    await models.review.ask(question(fields));
  await models.verify.ask(question());
  for (const more of [{ headers: { a: "1" } }, { extraBody: { seed: 1 } }, { effort: "low" }]) {
    await (await open({ ...server.settings, ...more }, options)).review.ask(question());
  }
  await (await open(server.settings, { ...options, cache: false })).review.ask(question());
  await (await open(other.settings, options)).review.ask(question());
  expect([server.calls.length, other.calls.length]).toEqual([11, 1]);
});

test("a failure is not stored", async () => {
  const server = await startModelServer({ find: "Prose." });
  const { review } = await open(server.settings, { env: scratchCache().env, cache: true });
  await review.ask(question());
  server.handlers["find"] = { answer: "yes" };
  expect(await review.ask(question())).toMatchObject({ ok: true, usage: { calls: 1 } });
});

test("embeddings are paid for once", async () => {
  const { baseURL, calls } = await startProvider(compatible);
  const settings = { provider: "openai-compatible", baseURL, models: { review: "m", embed: "e" } };
  const { embedder } = await open(settings, { env: { ...scratchCache().env, OPENAI_API_KEY: KEY }, cache: true });
  expect(await embedder!.embed(["a", "bc"])).toMatchObject({ ok: true, usage: { calls: 1, inputTokens: 2 } });
  expect(await embedder!.embed(["a", "bc"])).toMatchObject({
    value: [
      [1, 1],
      [2, 1],
    ],
    usage: NO_USAGE,
  });
  expect(calls).toHaveLength(1);
});

test.each([
  () => "",
  (text) => text.slice(0, -20),
  (text) => text.replace("yes", "nay"),
  (text) => text.replace("-1 ", "-2 "),
])("a damaged entry is a miss (%#)", async (damage) => {
  const { env, files } = scratchCache();
  const cache = openReplyCache(env);
  await cache.put(["key"], entry("yes"));
  writeFileSync(files()[0], damage(readFileSync(files()[0], "utf8")));
  expect(await cache.get(["key"])).toBeUndefined();
});

test.skipIf(process.platform === "win32")("only its owner can read it", async () => {
  const { env, folder, files } = scratchCache();
  await openReplyCache(env).put(["key"], entry("yes"));
  expect([folder, ...files()].map((path) => statSync(path).mode & 0o777)).toEqual([0o700, 0o600]);
});

test("readers never see a part of an entry that other runs are writing", async () => {
  const { env, files } = scratchCache();
  await openReplyCache(env).put(["key"], entry("first"));
  const writes = ["a", "b", "c", "d", "e", "f"].map((letter) =>
    openReplyCache(env).put(["key"], entry(letter.repeat(600_000))),
  );
  for (let read = 0; read < 10; read++) expect(await openReplyCache(env).get(["key"])).toBeDefined();
  await Promise.all(writes);
  expect(files()).toHaveLength(1);
});

test.each([
  { maxBytes: 2700, maxEntries: 9 },
  { maxBytes: 1e6, maxEntries: 2 },
])("keeps the entries used last within %j", async (limits) => {
  const { env, files } = scratchCache();
  const cache = openReplyCache(env, limits);
  for (const key of "abc") await cache.put([key], entry("x".repeat(1000)));
  for (const path of files()) utimesSync(path, 1, 1);
  await cache.get(["a"]);
  await cache.put(["d"], entry("x".repeat(1000)));
  await cache.close();
  const kept = await Promise.all(["a", "b", "c", "d"].map(async (key) => (await cache.get([key])) !== undefined));
  expect(kept).toEqual([true, false, false, true]);
});

test("a folder that cannot be written only warns", async () => {
  const file = join(scratchFolder(), "file");
  writeFileSync(file, "");
  const server = await startModelServer({ find: { answer: "yes" } });
  const models = await open(server.settings, { env: { XDG_CACHE_HOME: file }, cache: true });
  expect(await models.review.ask(question())).toMatchObject({ ok: true });
  expect(models.warnings()).toMatchObject([{ code: "cache-unwritable" }]);
});

test("an entry in the first format is still replayed, on any day", async () => {
  const { env, folder } = scratchCache();
  cpSync(new URL("../../../test/fixtures/stored/replies-1", import.meta.url), folder, { recursive: true });
  const settings = { provider: "openai-compatible", baseURL: "http://127.0.0.1:8080/v1", models: { review: "finder" } };
  // Aborted, so that a miss fails without a call.
  const { review } = await open(settings, { env, cache: true, signal: AbortSignal.abort() });
  expect(await review.ask(question())).toEqual({ ok: true, value: "stored", usage: NO_USAGE });
});
