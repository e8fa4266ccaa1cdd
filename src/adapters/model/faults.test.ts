import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { Raw, startModelServer } from "../../../test/support/model-server.ts";
import { compatible } from "../../../test/support/providers/chat.ts";
import { open, question } from "../../../test/support/providers/question.ts";
import { KEY, startProvider } from "../../../test/support/providers/server.ts";

const YES = { answer: "yes" };
const PRICED = { modelPrices: { finder: { input: 1, output: 10 } } };
const error = (status, message, fields = {}, headers: object = { "retry-after": "0" }) =>
  new Raw({ status, headers, body: { error: { message, ...fields } } });
const never = () => new Promise(() => {});

/** Gives the replies in turn, and the last one for ever. */
async function serve(replies, settings = {}, options = {}) {
  const server = await startModelServer({
    find(call) {
      const reply = replies.length > 1 ? replies.shift() : replies[0];
      return typeof reply === "function" ? reply(call) : reply;
    },
  });
  const models = await open({ ...server.settings, ...settings }, options);
  return { calls: server.calls, models, ask: (fields = {}) => models.review.ask(question(fields)) };
}

describe("one request", () => {
  test.each([
    ["prose", "Looks fine to me."],
    ["an empty answer", ""],
    ["unclosed JSON", '{"answer": "ye'],
    ["an overload", error(529, "Overloaded")],
    ["a rate limit", error(429, "You exceeded your current quota")],
    ["a quota by the minute", error(429, "Allocated quota exceeded", { code: "insufficient_quota" })],
    ["an error inside a 200", error(200, "Upstream died", { code: 502 })],
  ])("recovers from %s, and gives up within three calls", async (_, fault) => {
    expect(await (await serve([fault, YES])).ask()).toMatchObject({ ok: true, value: "yes", usage: { calls: 2 } });
    const { ask, calls } = await serve([fault]);
    expect(await ask()).toMatchObject({ ok: false, message: expect.stringMatching(/^[^\n]+\.$/) });
    expect(calls.length).toBeLessThanOrEqual(3);
  });

  test("keeps to maxCalls", async () => {
    const { ask } = await serve(["Prose."]);
    expect(await ask({ maxCalls: 1 })).toMatchObject({ cause: "malformed", usage: { calls: 1 } });
  });

  test.each([
    ["prompt is too long: 250000 tokens > 2000 maximum", 2000],
    ["This model's maximum context length is 1,000 tokens. However, you requested 9000 tokens.", 1000],
    ["The input token count (9000) exceeds the maximum number of tokens allowed (1000).", 1000],
    ["request (9000 tokens) exceeds the available context size (1000 tokens)", 1000],
    ["Input is too long for requested model.", undefined],
    ["Your input exceeds the context window of this model.", undefined],
  ])("returns at once on %j", async (message, contextWindow) => {
    const reply = await (await serve([error(400, message)])).ask({ user: "word ".repeat(1000) });
    expect([reply.cause, reply.contextWindow, reply.usage.calls]).toEqual(["too-long", contextWindow, 1]);
  });

  test("takes a bare 413 for too long", async () => {
    expect(await (await serve([new Raw({ status: 413 })])).ask()).toMatchObject({ cause: "too-long" });
  });

  test("asks for less output when that is all that overflows the window", async () => {
    const { ask, calls } = await serve([error(400, "This model's maximum context length is 3000 tokens."), YES]);
    expect(await ask()).toMatchObject({ ok: true });
    expect(calls[1].body.max_tokens).toBeLessThan(3000);
  });

  test("fits the output limit to the window", async () => {
    const { ask, calls } = await serve([YES], { contextWindow: 8000 });
    await ask({ user: "x".repeat(15_000) });
    expect(calls[0].body.max_tokens).toBeLessThan(2000);
  });

  test.each([
    [{ "retry-after": "3600" }, {}],
    [{ "retry-after-ms": "3600000", "retry-after": "0" }, {}],
    [{ "retry-after": new Date(Date.now() + 3_600_000).toUTCString() }, {}],
    [{}, { details: [{ retryDelay: "3600s" }] }],
    [{ "x-should-retry": "false" }, {}],
  ])("does not come back early when told %j %j", async (headers, fields) => {
    const { ask } = await serve([error(429, "Slow down", fields, headers), YES]);
    expect(await ask()).toMatchObject({ cause: "unavailable", usage: { calls: 1 } });
  });

  test("names the setting when a call times out, and counts it at its worst", async () => {
    const { ask, models } = await serve([never], { ...PRICED, timeoutSeconds: 0.05 });
    const reply = await ask({ maxCalls: 1 });
    expect(reply.message).toContain("Raise timeoutSeconds");
    expect(reply.usage.costUsd).toBeGreaterThan(0.04);
    expect(models.warnings()).toMatchObject([{ code: "usage-unknown" }]);
  });

  test("survives a timeout too long for a timer", async () => {
    expect(await (await serve([() => sleep(20, YES)], { timeoutSeconds: 1e9 })).ask()).toMatchObject({
      usage: { calls: 1 },
    });
  });

  test.each([
    ["a call", never],
    ["a wait", () => error(429, "Slow down", {}, { "retry-after": "100" })],
  ])("ends %s when the run is interrupted", async (_, reply) => {
    const run = new AbortController();
    const interrupt = () => (setTimeout(() => run.abort(), 30), reply());
    const { ask } = await serve([interrupt], {}, { signal: run.signal });
    expect(await ask()).toMatchObject({ cause: "interrupted", usage: { calls: 1 } });
  });
});

describe("reported prompt tokens", () => {
  const user = "const a = b;\n".repeat(8000);
  const reporting = (tokens) =>
    new Raw({ content: JSON.stringify(YES), usage: { prompt_tokens: tokens, completion_tokens: 5 } });

  test.each([512, 3000, 16_384])("of %s mean that the server cut the prompt, and that is final", async (tokens) => {
    const reply = await (await serve([reporting(tokens)])).ask({ user: "const a = b;\n".repeat(12_000) });
    const message = expect.stringContaining("OLLAMA_CONTEXT_LENGTH");
    expect(reply).toMatchObject({ cause: "unavailable", message, usage: { calls: 1 } });
  });

  test("without a count of the output free no money", async () => {
    const reply = new Raw({ content: JSON.stringify(YES), usage: { prompt_tokens: 30_000 } });
    const { ask, models } = await serve([reply], { ...PRICED, maxCostUsd: 0.2 });
    expect(await ask({ user })).toMatchObject({ ok: true });
    expect(await ask({ user })).toMatchObject({ cause: "cost-cap" });
    expect(models.warnings()).toMatchObject([{ code: "usage-unknown" }]);
  });

  test("that may be a placeholder are warned of", async () => {
    const { ask, models } = await serve([reporting(100)]);
    await ask({ user });
    expect(models.warnings()).toMatchObject([{ code: "usage-doubtful" }]);
  });

  test("may be few for a prompt that is mostly indentation", async () => {
    expect(await (await serve([reporting(2048)])).ask({ user: `${" ".repeat(120)}a\n`.repeat(800) })).toMatchObject({
      ok: true,
    });
  });

  test.each([undefined, 0, 10, 100, 1000])("of %s are no cut, and free no money", async (tokens) => {
    const { ask } = await serve([reporting(tokens)], { ...PRICED, maxCostUsd: 0.2 });
    expect(await ask({ user })).toMatchObject({ ok: true });
    expect(await ask({ user })).toMatchObject({ cause: "cost-cap" });
  });
});

describe("a run", () => {
  test.each([
    ["Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.", { max_completion_tokens: 4000 }],
    ["max_tokens is too large: 4000. This model supports at most 2048 completion tokens.", { max_tokens: 2048 }],
    ["max_tokens must be at most 3,500", { max_tokens: 3500 }],
    ["Invalid max_tokens value, the valid range of max_tokens is [1, 3072]", { max_tokens: 3072 }],
  ])("remembers the lesson of %j", async (message, lesson) => {
    const { ask, calls } = await serve([error(400, message), YES]);
    expect([await ask({ maxCalls: 1 }), await ask()]).toMatchObject([{ ok: true }, { usage: { calls: 1 } }]);
    expect(calls.slice(1).map((call) => call.body)).toMatchObject([lesson, lesson]);
  });

  test.each([
    error(429, "Limit", { details: { error_code: "enforced_spend_limit_reached" } }),
    error(402, "Insufficient credits"),
    error(404, "The model does not exist"),
  ])("makes no more calls after %j", async (fault) => {
    const { ask, calls } = await serve([fault], { reviewConcurrency: 1 });
    await Promise.all([ask(), ask(), ask()]);
    expect(calls).toHaveLength(1);
  });

  test("calls a quota spent once the retries of one request have failed", async () => {
    const { ask, calls } = await serve([error(429, "No credit", { code: "insufficient_quota" })]);
    expect([await ask(), await ask()].map(({ message }) => message.includes("Add credit"))).toEqual([true, true]);
    expect(calls).toHaveLength(3);
  });

  test("does without stream_options, and then without streaming, where they are rejected", async () => {
    const { ask, calls } = await serve([error(400, "Unknown: stream_options"), error(400, "Cannot stream"), YES]);
    expect(await ask({ maxCalls: 1 })).toMatchObject({ ok: true });
    expect(calls.map(({ body }) => [!!body.stream, !!body.stream_options])).toEqual([
      [true, true],
      [true, false],
      [false, false],
    ]);
  });

  test("keeps to the cap when thinking is billed outside the output limit", async () => {
    const usage = { prompt_tokens: 30, completion_tokens: 5, total_tokens: 6035 };
    const { ask, models } = await serve([new Raw({ content: JSON.stringify(YES), usage })], {
      ...PRICED,
      maxCostUsd: 0.2,
    });
    await ask();
    await Promise.all(Array.from({ length: 16 }, () => ask()));
    expect(models.usage().costUsd).toBeCloseTo(3 * 0.06008, 9);
  });

  test("keeps to the cap when the first calls, made together, bill such thinking", async () => {
    const usage = { prompt_tokens: 30, completion_tokens: 5, total_tokens: 15_035 };
    const settings = { ...PRICED, maxCostUsd: 0.2 };
    const { ask, models } = await serve([new Raw({ content: JSON.stringify(YES), usage })], settings);
    await Promise.all(Array.from({ length: 16 }, () => ask()));
    expect(models.usage().costUsd).toBeCloseTo(0.15008, 9);
  });

  test("has 16 calls in flight once one was answered", async () => {
    const { promise: full, resolve } = deferred();
    let [inFlight, most] = [0, 0];
    const together = async () => {
      most = Math.max(most, ++inFlight);
      if (inFlight === 16) resolve();
      await full.then(() => sleep(10));
      inFlight--;
      return YES;
    };
    const { ask } = await serve([YES, together]);
    await ask();
    await Promise.all(Array.from({ length: 24 }, () => ask()));
    expect(most).toBe(16);
  });

  test.each([1, 2, 5])("loses no request to an endpoint that takes %d at once", async (allowed) => {
    let inFlight = 0;
    const limited = async () => {
      if (inFlight === allowed) return error(429, "Too many at once");
      inFlight++;
      await sleep(10);
      inFlight--;
      return YES;
    };
    const { ask } = await serve([limited]);
    await ask();
    const replies = await Promise.all(Array.from({ length: 30 }, () => ask()));
    expect(replies.filter((reply) => !reply.ok)).toEqual([]);
  });

  test.each(["Nonsense.", error(500, "Broken")])(
    "gives up early on an endpoint that always answers %j",
    async (fault) => {
      const { ask, calls } = await serve([fault]);
      const replies = await Promise.all(Array.from({ length: 40 }, () => ask()));
      expect(replies.at(-1).message).toMatch(/^Gave up on finder/);
      expect(calls.length).toBeLessThanOrEqual(15);
    },
  );

  test("loses only the two requests that keep failing, even if they come first", async () => {
    const { ask } = await serve([(call) => (call.user.startsWith("bad") ? error(500, "Broken") : YES)]);
    const outcomes: boolean[] = [];
    for (const user of ["bad", "bad", "good", "bad", "bad", "bad", "good"]) outcomes.push((await ask({ user })).ok);
    expect(outcomes).toEqual([false, false, true, false, false, false, true]);
  });

  test("has reviewConcurrency calls in flight across all roles", async () => {
    const { promise: full, resolve } = deferred();
    let [inFlight, most] = [0, 0];
    const slowly = async () => {
      most = Math.max(most, ++inFlight);
      if (inFlight === 2) resolve();
      await full.then(() => sleep(10));
      inFlight--;
      return YES;
    };
    const { models } = await serve([slowly], { reviewConcurrency: 2 });
    await Promise.all([models.review, models.verify, models.triage, models.deep].map((model) => model.ask(question())));
    expect(most).toBe(2);
  });
});

test("a query in baseURL is sent with each request, and a pasted route is dropped", async () => {
  const read = (request) => compatible.read({ ...request, path: request.path.split("?")[0] });
  const { baseURL, calls } = await startProvider({ ...compatible, read });
  const settings = {
    provider: "openai-compatible",
    baseURL: `${baseURL}/chat/completions/?v=2`,
    models: { review: "m" },
  };
  await (await open(settings, { env: { OPENAI_API_KEY: KEY } })).review.ask(question());
  expect(calls).toMatchObject([{ path: "/v1/chat/completions?v=2", model: "m" }]);
});

function deferred() {
  let resolve!: () => void;
  return { promise: new Promise<void>((settle) => (resolve = settle)), resolve };
}
