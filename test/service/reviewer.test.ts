import { expect, test } from "vitest";
import { createPolicy } from "../../src/entry/service/worker/policy.ts";
import { createReviewer } from "../../src/entry/service/worker/reviewer.ts";
import { buggy } from "../support/bug-finder.ts";
import { Raw } from "../support/model-server.ts";
import { setUpPullRequest } from "../support/pull-request.ts";

const PRICE = { input: 1, output: 1 };
const USELESS = new Raw({ content: "No JSON.", usage: { prompt_tokens: 1_000, completion_tokens: 8_000 } });
const USELESS_USD = 0.009;

async function setUpReviewer(operator, scene = {}) {
  const { github, pull, model, env } = await setUpPullRequest({ after: { "a.ts": `${buggy("one")}\n` }, ...scene });
  const policy = createPolicy({ ...model.settings, modelPrices: { finder: PRICE, verifier: PRICE }, ...operator });
  const attempt = (spentUsd, token = github.token) => {
    const access = async () => ({ ...pull.target, token });
    const reviewer = createReviewer({ access, policy, dailyBudget: undefined, env, overtimeMs: 0 });
    const { signal } = new AbortController();
    return reviewer.attempt({ address: pull.target, triggers: [{ kind: "push" }], spentUsd, signal });
  };
  return { github, pull, model, attempt };
}

test.for([{ maxCostUsd: 5 }, {}])("retries share a repository's own cap, under an operator's %j", async (operator) => {
  const { model, attempt } = await setUpReviewer(operator, {
    before: { ".reticle.yaml": "maxCostUsd: 0.07\n" },
    handlers: { find: USELESS },
  });
  let spentUsd = 0;
  for (let count = 0; count < 5; count++) spentUsd += (await attempt(spentUsd)).costUsd ?? 0;

  expect(model.calls.length).toBeGreaterThan(1);
  expect(model.calls.length * USELESS_USD).toBeLessThanOrEqual(0.07);
  expect(spentUsd).toBeCloseTo(model.calls.length * USELESS_USD);
});

test("an attempt that fails after a model call still tells what it spent", async () => {
  const { github, pull, model, attempt } = await setUpReviewer({ maxCostUsd: 5 });
  await attempt(0);
  pull.push({ "a.ts": "safe();\n" });
  const hasRechecked = () => model.calls.some(({ kind }) => kind === "recheck");
  github.inject({ at: hasRechecked, times: Infinity, status: 401 });

  const failed = await attempt(0);

  expect(failed.outcome).toBe("failed");
  expect(failed.costUsd).toBeGreaterThan(0);
});

test("a rate limit is worth another try, and a token that may not write is not", async () => {
  const { github, attempt } = await setUpReviewer({});
  const readOnly = github.addToken({ pullRequests: "read" });
  expect(await attempt(0, readOnly)).toMatchObject({ outcome: "failed", worthRetrying: false });

  github.inject({ at: ({ isWrite }) => isWrite, times: Infinity, status: 403, headers: { "retry-after": "3600" } });
  expect(await attempt(0)).toMatchObject({ outcome: "failed", worthRetrying: true });
});
