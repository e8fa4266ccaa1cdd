import fc from "fast-check";
import { expect, test } from "vitest";
import { Raw, startModelServer } from "../../../test/support/model-server.ts";
import { open, question } from "../../../test/support/providers/question.ts";
import { bothBudgets, createBudget } from "./budget.ts";
import { failure, NO_TOKENS } from "./endpoint.ts";
import { priceAt } from "./prices.ts";
import { stackModels } from "./stack.ts";

const between = (minUsd, maxUsd, fields = {}) => ({ minUsd, maxUsd, keepBackUsd: 0, ...fields });
const PRICED = { modelPrices: { finder: { input: 0, output: 100 }, verifier: { input: 0, output: 100 } } };

test("waits for another call to settle before it grants less", async () => {
  const budget = createBudget(10);
  const first = await budget.reserve(between(1, 8));
  const second = budget.reserve(between(1, 8));
  await first!.settle(1);
  expect(await second).toMatchObject({ grantedUsd: 8 });
});

test("grants what is left above the sum kept back, and nothing below the minimum", async () => {
  expect(await createBudget(10).reserve(between(1, 20, { keepBackUsd: 3 }))).toMatchObject({ grantedUsd: 7 });
  expect(await createBudget(10).reserve(between(8, 20, { keepBackUsd: 3 }))).toBeUndefined();
});

test("counts a reservation once, however often it is settled", async () => {
  const budget = createBudget(10);
  const reservation = await budget.reserve(between(4, 4));
  await Promise.all([reservation!.settle(4), reservation!.settle(4)]);
  expect(await budget.reserve(between(1, 10))).toMatchObject({ grantedUsd: 6 });
});

test("stops waiting on abort", async () => {
  const budget = createBudget(10);
  await budget.reserve(between(8, 8));
  const run = new AbortController();
  const waiting = budget.reserve(between(8, 8, { signal: run.signal }));
  run.abort();
  expect(await waiting).toBeUndefined();
});

test("of two budgets, the first gets its money back when the second refuses", async () => {
  const first = createBudget(10);
  expect(await bothBudgets(first, createBudget(1)).reserve(between(5, 5))).toBeUndefined();
  expect(await first.reserve(between(10, 10))).toBeDefined();
});

test("the output limit shrinks to what the cap can pay for, but not below the floor", async () => {
  const content = '{"answer":"yes"}';
  const server = await startModelServer({
    find: new Raw({ content, usage: { prompt_tokens: 20, completion_tokens: 1500 } }),
  });
  const { review } = await open({ ...server.settings, ...PRICED, maxCostUsd: 0.20005 });
  expect([await review.ask(question()), await review.ask(question())]).toMatchObject([
    { ok: true },
    { cause: "cost-cap" },
  ]);
  expect(server.calls.map(({ body }) => body.max_tokens)).toEqual([2000]);
});

test("an outside budget applies besides maxCostUsd, and refuses an unknown price", async () => {
  const server = await startModelServer();
  const options = { budget: createBudget(0.01) };
  const { review } = await open({ ...server.settings, ...PRICED, maxCostUsd: 100 }, options);
  expect(await review.ask(question())).toMatchObject({ cause: "cost-cap", usage: { calls: 0 } });
  await expect(open(server.settings, options)).rejects.toMatchObject({
    code: "price-unknown",
    message: expect.stringContaining('"verifier": { input'),
  });
});

const price = priceAt((inputTokens) => {
  const tier = inputTokens > 20_000 ? 5 : 1;
  return { input: tier, cacheRead: 0.1 * tier, cacheWrite: 1.25 * tier, output: 10 * tier };
});
const profile = { id: "model", contextWindow: 200_000, maxOutputTokens: 16_000, price, small: false };
const profiles = {
  provider: "openai" as const,
  review: profile,
  verify: profile,
  triage: profile,
  deep: profile,
  embed: undefined,
};

const OUTCOMES = {
  answered: (tokens) => ({ ok: true, value: '{"answer":"yes"}', tokens }),
  uncounted: () => ({ ok: true, value: '{"answer":"yes"}', tokens: undefined }),
  placeholder: () => ({
    ok: true,
    value: '{"answer":"yes"}',
    tokens: { inputTokens: 1, outputTokens: 1 },
    doubtful: true,
  }),
  nonsense: (tokens) => ({ ok: true, value: "Prose.", tokens }),
  cutOff: (tokens) => ({ ...failure("truncated", "no", "Cut off."), tokens }),
  dropped: () => ({ ...failure("unavailable", "later", "Reset."), retryAfterMs: 0, tokens: undefined }),
  turnedAway: () => ({ ...failure("unavailable", "later", "Busy."), retryAfterMs: 0, tokens: NO_TOKENS }),
  thrown: () => Promise.reject(new Error("A bug in the endpoint")),
};

test("concurrent calls with random faults never pass either cap, and all end", async () => {
  const usd = (max) => fc.integer({ min: 0, max: max * 1000 }).map((thousandths) => thousandths / 1000);
  const scenario = fc.record({
    caps: fc.tuple(usd(2), usd(2)),
    reviewConcurrency: fc.integer({ min: 1, max: 8 }),
    requests: fc.array(fc.record({ bytes: fc.nat(40_000), keepBackUsd: usd(0.1) }), { minLength: 1, maxLength: 20 }),
    faults: fc.infiniteStream(fc.tuple(fc.constantFrom(...Object.keys(OUTCOMES)), fc.constantFrom(0.1, 0.5, 1))),
  });
  let refusals = 0;

  const property = fc.asyncProperty(
    scenario,
    fc.scheduler(),
    async ({ caps, reviewConcurrency, requests, faults }, order) => {
      let billedUsd = 0;
      const complete = async (call) => {
        const [outcome, share] = faults.next().value;
        const inputTokens = Math.floor((call.system + call.user).length * share);
        const tokens = {
          inputTokens,
          cacheWriteTokens: inputTokens,
          outputTokens: Math.floor(call.maxOutputTokens * share),
        };
        if (outcome !== "turnedAway") billedUsd += price.costUsd(tokens);
        await order.schedule(Promise.resolve());
        return OUTCOMES[outcome](tokens);
      };
      const endpoint = { identity: "test", complete };
      const budget = bothBudgets(createBudget(caps[0]), createBudget(caps[1]));
      const settings = { reviewConcurrency, timeoutSeconds: 600 };
      const models = stackModels({ endpoint, profiles, warnings: [] }, { settings, cache: undefined, budget });

      const asking = requests.map(({ bytes, keepBackUsd }) =>
        models.review.ask(question({ user: "x".repeat(bytes), keepBackUsd })),
      );
      const replies = await order.waitFor(Promise.all(asking));
      refusals += replies.filter((reply) => !reply.ok && reply.cause === "cost-cap").length;
      expect(Math.max(billedUsd, models.usage().costUsd!)).toBeLessThanOrEqual(Math.min(...caps) + 1e-9);
      expect(Math.max(...replies.map((reply) => reply.usage.calls))).toBeLessThanOrEqual(3);
      expect(replies.reduce((calls, reply) => calls + reply.usage.calls, 0)).toBe(models.usage().calls);
    },
  );

  await fc.assert(property, { seed: 1, numRuns: Number(process.env.PROPERTY_RUNS ?? 100) });
  expect(refusals).toBeGreaterThan(0);
});
