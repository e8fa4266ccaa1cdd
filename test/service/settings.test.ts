import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { ReticleError } from "../../src/core/error.ts";
import { loadPullRequestSettings } from "../../src/entry/run/pull-request-settings.ts";
import { parseConfig } from "../../src/entry/service/config.ts";
import { createLog, describeError } from "../../src/entry/service/log.ts";
import { TIMING } from "../../src/entry/service/timing.ts";
import { startServer } from "../../src/entry/service/webhook/start.ts";
import { createPolicy } from "../../src/entry/service/worker/policy.ts";
import { startWorker } from "../../src/entry/service/worker/start.ts";
import { cleanEnvironment } from "../support/repository.ts";

describe("the operator's file", () => {
  test.each([
    ["", "service.yaml allows no repository"],
    ["repositories: { github: [] }", "allows no repository"],
    ["- acme/*", "service.yaml:1: the file must be"],
    ["repositories: [acme/*]", "service.yaml:1: repositories must be"],
    ["repositories:\n  githb: [acme/*]", 'service.yaml:2: unknown key "githb". The nearest valid key is "github"'],
    [
      "maxFiles: 1\ndailyBudget: 5",
      'service.yaml:2: unknown key "dailyBudget". The nearest valid key is "dailyBudgetUsd"',
    ],
    ["daily_budget_usd: -1", "service.yaml:1: daily_budget_usd must be"],
  ])("refuses %j", (text, message) => {
    expect(() => parseConfig("service.yaml", text)).toThrow(message);
  });

  test.each([
    ["github", "acme/widgets", true],
    ["github", "Acme/.github", true],
    ["github", "acme/secret-plans", false],
    ["github", "acme/secret-santa", true],
    ["github", "acme-evil/widgets", false],
    ["github", "stranger/tools", false],
    ["gitlab", "acme/widgets", false],
    ["gitlab", "platform/a/b", true],
    ["gitea", "acme/widgets", false],
  ] as const)("on %s, %s is allowed: %s", (forge, repository, allowed) => {
    const repositories = {
      github: ["acme/*", "!acme/secret-*", "acme/secret-santa", "tools"],
      gitlab: ["platform/**"],
    };
    expect(parseConfig("service.yaml", JSON.stringify({ repositories })).allows({ forge, repository })).toBe(allowed);
  });

  test.each([
    ["", undefined],
    ["reproduce: false", undefined],
    ["reproduce: true", {}],
    ["reproduce: { command: make }", { command: "make" }],
  ])("with %j lets tests run: %j", (line, reproduce) => {
    const { settings } = parseConfig("service.yaml", `repositories: { github: [a/b] }\n${line}`);
    expect(createPolicy(settings).settings.reproduce).toEqual(reproduce);
  });

  test("in the manual is valid", () => {
    const page = readFileSync(new URL("../../docs/service.md", import.meta.url), "utf8");
    expect(parseConfig("service.md", /```yaml\n(.*?)```/s.exec(page)![1]).dailyBudgetUsd).toBeGreaterThan(0);
  });
});

describe("a repository's file", () => {
  const OPERATOR = {
    provider: "openai-compatible" as const,
    baseURL: "https://models.example.com/v1",
    models: { review: "ours" },
    modelPrices: { ours: { input: 1, output: 2 } },
    maxCostUsd: 2,
    maxFindings: 3,
  };
  const load = (own, operator: object = OPERATOR): Promise<any> => {
    const source: any = {
      list: async () => [],
      read: async (path) => (path === ".reticle.yaml" ? JSON.stringify(own) : undefined),
    };
    return loadPullRequestSettings({ files: [], source } as any, createPolicy(operator).layers, {});
  };

  test.each([
    { provider: "embedded" },
    { baseURL: "https://theirs.example.com/v1" },
    { models: { deep: "dear" } },
    { modelPrices: { ours: { input: 0, output: 0 } } },
    { headers: { "X-Key": "theirs" } },
    { extraBody: { model: "dear" } },
    { contextWindow: 1e9 },
    { timeoutSeconds: 86_400 },
    { maxCostUsd: 2.01 },
    { deadlineMinutes: 31 },
    { maxChunks: 9 },
    { maxChunkTokens: 1e6 },
    { reviewConcurrency: 99 },
  ])("cannot set %j, and is told so", async (own) => {
    const { settings, warnings } = await load(own);
    expect(settings).toEqual(createPolicy(OPERATOR).settings);
    expect(warnings).toMatchObject([
      { message: expect.stringContaining(`: ${Object.keys(own)[0]} (.reticle.yaml:1).`) },
    ]);
  });

  test("cannot name an endpoint or a price where the operator has named none", async () => {
    const { settings } = await load(
      { baseURL: "http://localhost/v1", modelPrices: { any: { input: 0, output: 0 } } },
      {},
    );
    expect(settings).toEqual(createPolicy({}).settings);
  });

  test("may lower a limit, tune the review and repeat the operator", async () => {
    const own = { maxCostUsd: 1, maxFiles: 5, maxFindings: 12, profile: "assertive", provider: "openai-compatible" };
    expect(await load(own)).toMatchObject({ settings: { ...OPERATOR, ...own }, warnings: [] });
  });

  test("gets per-file's many passes only if the operator has set no number", async () => {
    expect((await load({ packing: "per-file", maxChunks: 200 })).settings.maxChunks).toBe(200);
    expect((await load({ packing: "per-file", maxChunks: 201 })).settings.maxChunks).toBeUndefined();
    expect((await load({ packing: "per-file" }, { maxChunks: 4 })).settings.maxChunks).toBe(4);
  });
});

describe("the start", () => {
  // Each is refused before anything is connected to.
  const REDIS_URL = "redis://valkey.invalid";
  const GITHUB = { REDIS_URL, GITHUB_TOKEN: "token" };
  const UNPRICED = { provider: "openai-compatible", baseURL: "https://models.invalid/v1", models: { review: "own" } };

  test.each([
    [startServer, {}, { REDIS_URL }, "GITHUB_WEBHOOK_SECRET is not set"],
    [startServer, {}, { REDIS_URL, GITHUB_WEBHOOK_SECRET: " ", GITEA_WEBHOOK_SECRET: "x" }, "GITHUB_WEBHOOK_SECRET"],
    [startServer, {}, { GITHUB_WEBHOOK_SECRET: "x" }, "REDIS_URL is not set"],
    [startWorker, {}, { REDIS_URL: "hushhush@valkey.invalid" }, /^REDIS_URL is not an address(?!.*hushhush)/],
    [startWorker, {}, { REDIS_URL }, "Set GITHUB_APP_ID and GITHUB_APP_PRIVATE_KEY, or GITHUB_TOKEN"],
    [startWorker, {}, { REDIS_URL, GITHUB_APP_ID: "7", GITHUB_APP_PRIVATE_KEY: "app.pem" }, "holds no key"],
    [startWorker, { repositories: { gitlab: ["a/*"] } }, { REDIS_URL, GITLAB_TOKEN: "x" }, "Set GITLAB_URL and"],
    [startWorker, {}, GITHUB, "No model is set up"],
    [startWorker, { provider: "anthropic" }, GITHUB, "ANTHROPIC_API_KEY"],
    [startWorker, { ...UNPRICED, dailyBudgetUsd: 5 }, GITHUB, "no price is known for own"],
  ])("is refused, case %#", async (start, settings, env, message) => {
    const config = parseConfig("service.yaml", JSON.stringify({ repositories: { github: ["a/*"] }, ...settings }));
    const setup = { config, env: cleanEnvironment(env), log: createLog({ write() {} }), timing: TIMING };
    await expect(start(setup, { host: "127.0.0.1", port: 0, concurrency: 1 })).rejects.toThrow(message);
  });
});

test("the log gets no message that could quote a repository", () => {
  const errors = [new SyntaxError("near\n    at hushhush"), new ReticleError("settings", "hushhush"), "hushhush"];
  expect(JSON.stringify(errors.map(describeError))).not.toContain("hushhush");
  expect(describeError(errors[0]).stack?.[0]).toContain("settings.test.ts");
});
