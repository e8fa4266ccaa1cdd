import { existsSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { listenOnLoopback, startModelHub } from "../../../../test/support/model-hub.ts";
import { cleanEnvironment, scratchFolder } from "../../../../test/support/repository.ts";
import { DEFAULT_SETTINGS } from "../../../settings/settings.ts";
import lock from "./runtime-lock.json" with { type: "json" };
import { connectEmbedded } from "./connect.ts";
import { DEFAULT_MODELS, embeddedProfiles } from "./profiles.ts";
import { runtimeEntry, runtimeFolder } from "./runtime.ts";

// Real models run in test/services. Here the runtime's entry file only marks it as installed.

const WEIGHTS = Buffer.alloc(1234, "GGUF");
const fileOf = ({ id }) => ({ [`${id.slice("hf:".length).replace(":", "/model-")}.gguf`]: WEIGHTS });

async function prepare(files, { models = {}, provider = "embedded", installed = true, extraEnv = {} } = {}) {
  const hub = await startModelHub(files);
  const env = cleanEnvironment({ HF_ENDPOINT: hub.url, ...extraEnv });
  if (installed) {
    mkdirSync(dirname(runtimeEntry(env)), { recursive: true });
    writeFileSync(runtimeEntry(env), "throw new Error('damaged');");
  }
  const settings = { ...DEFAULT_SETTINGS, provider, models };
  const events = [];
  const connect = (download?, signal?) =>
    connectEmbedded({ settings, env, download, signal, onProgress: (event) => events.push(event) });
  const lastNote = () => events.findLast(({ kind }) => kind === "note").message;
  return { hub, env, events, connect, lastNote, plan: () => embeddedProfiles(settings, env) };
}

test.each([undefined, false, async () => false])("without consent (%s) no request is made", async (consent) => {
  const { connect, hub, env, lastNote } = await prepare(fileOf(DEFAULT_MODELS[0]), { installed: false });
  expect(await connect(consent)).toBeUndefined();
  expect([hub.hubRequests, existsSync(env.XDG_CACHE_HOME)]).toEqual([[], false]);
  expect(lastNote()).toContain("--download");
});

test("asks once, with the size of all that is missing", async () => {
  const models = { review: "org/a:Q8_0", embed: "hf:org/b/e.gguf", deep: "org/unused" };
  const { connect, events } = await prepare({ "org/a/a-Q8_0.gguf": WEIGHTS, "org/b/e.gguf": WEIGHTS }, { models });
  const questions = [];
  const connection = await connect(async (request) => questions.push(request) > 0);

  expect(questions).toEqual([{ name: "org/a:Q8_0 and hf:org/b/e.gguf", bytes: 2468 }]);
  expect(events.at(-1)).toEqual({ kind: "download", name: models.embed, receivedBytes: 1234, totalBytes: 1234 });
  expect(connection?.profiles.verify).toMatchObject({ id: "org/a:Q8_0", small: true });
  expect(connection?.profiles.verify.price?.worstCaseUsd(1000, 1000)).toBe(0);
});

test("falls back to the next default, says so, and then needs neither consent nor the network", async () => {
  const [first, second, third] = DEFAULT_MODELS;
  const { connect, plan, hub } = await prepare({ ...fileOf(second), ...fileOf(third) });
  expect(await plan()).toMatchObject({ onDisk: false, profiles: { review: { id: first.id } } });

  const connection = await connect(true);
  expect(connection?.profiles.review.id).toBe(second.id);
  expect(connection?.warnings).toEqual([
    {
      code: "model-fallback",
      message: expect.stringMatching(`^${first.id} cannot be.* ${second.id} ran in its place`),
    },
  ]);

  hub.hubRequests.length = 0;
  expect(await plan()).toMatchObject({ onDisk: true, profiles: { review: { id: second.id } } });
  expect((await connect(false))?.profiles.review.id).toBe(second.id);
  expect(hub.hubRequests).toEqual([]);
});

test("consent to the first default covers the others", () => {
  const sizes = DEFAULT_MODELS.map(({ bytes }) => bytes);
  expect(sizes).toEqual(sizes.toSorted((a, b) => b - a));
});

test("when no default can be had, it lists what it tried and installs nothing", async () => {
  const { connect, env, lastNote } = await prepare({}, { installed: false });
  expect(await connect(true)).toBeUndefined();
  for (const { id } of DEFAULT_MODELS) expect(lastNote()).toContain(id);
  expect(existsSync(env.XDG_CACHE_HOME)).toBe(false);
});

test("never swaps a model that the user named for a default", async () => {
  const { connect, lastNote } = await prepare(fileOf(DEFAULT_MODELS[0]), { models: { review: "org/absent" } });
  expect(await connect(true)).toBeUndefined();
  expect(lastNote()).toMatch(/^org\/absent cannot be downloaded: the hub answered 404/);
});

test.each([
  ["./absent.gguf", "There is no model file at"],
  ["gpt-5", 'cannot load "gpt-5"'],
])("refuses the model %s", async (review, words) => {
  const { connect } = await prepare({}, { models: { review } });
  await expect(connect(true)).rejects.toMatchObject({ code: "settings", message: expect.stringContaining(words) });
});

test("under auto, a hosted model's name means that its key is missing", async () => {
  const { connect, lastNote } = await prepare({}, { provider: "auto", models: { review: "gpt-5" } });
  expect(await connect(true)).toBeUndefined();
  expect(lastNote()).toContain("No key is set");
});

test("an abort is an interruption, not a missing model", async () => {
  const { connect } = await prepare(fileOf(DEFAULT_MODELS[0]));
  await expect(connect(true, AbortSignal.abort())).rejects.toMatchObject({ code: "interrupted" });
});

test("a runtime that does not start is a failure that stops further calls, and a changed file is another endpoint", async () => {
  const review = join(scratchFolder(), "m.gguf");
  writeFileSync(review, WEIGHTS);
  const { connect } = await prepare({}, { models: { review } });
  const { endpoint } = (await connect())!;
  const answer = await endpoint.embed(review, ["text"], new AbortController().signal);
  await endpoint.close();
  expect(answer).toMatchObject({ cause: "unavailable", retry: "never", message: expect.stringContaining("damaged") });

  writeFileSync(review, "other weights");
  expect((await connect())?.endpoint.identity).not.toBe(endpoint.identity);
});

test("a registry that serves other bytes than the lockfile names installs nothing", async () => {
  const registry = await listenOnLoopback((request, response) => {
    const name = decodeURIComponent(request.url.slice(1));
    if (name.endsWith(".tgz")) return response.end(Buffer.alloc(1024));
    const version = lock.packages[`node_modules/${name}`]?.version;
    const versions = { [version]: { name, version, dist: { tarball: `${registry}/${name}.tgz` } } };
    return response.end(JSON.stringify({ name, versions }));
  });
  const extraEnv = { npm_config_registry: registry, npm_config_fetch_retries: "0" };
  const { connect, env, hub, lastNote } = await prepare(fileOf(DEFAULT_MODELS[0]), { installed: false, extraEnv });

  expect(await connect(true)).toBeUndefined();
  expect(lastNote()).toMatch(/^Cannot install the llama.cpp runtime: npm failed: code EINTEGRITY/);
  expect([readdirSync(dirname(runtimeFolder(env))), hub.storageRequests]).toEqual([[], []]);
});
