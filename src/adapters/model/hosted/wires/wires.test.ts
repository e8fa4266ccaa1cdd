import { describe, expect, test } from "vitest";
import { anthropic } from "../../../../../test/support/providers/anthropic.ts";
import { ACCESS_KEY_ID, bedrock } from "../../../../../test/support/providers/bedrock.ts";
import { azure, compatible, openai, openaiResponses, openrouter } from "../../../../../test/support/providers/chat.ts";
import { gateway } from "../../../../../test/support/providers/gateway.ts";
import { google } from "../../../../../test/support/providers/google.ts";
import { FORMAT, open, question } from "../../../../../test/support/providers/question.ts";
import { KEY, startProvider, vectorOf } from "../../../../../test/support/providers/server.ts";

// 700 plain, 2,000 read, 300 written and 50 output tokens at $2, $0.10, $2.50 and $10 a million.
const COST_USD = 0.00285;

const PROVIDERS = [
  { provider: "anthropic", protocol: anthropic, variable: "ANTHROPIC_API_KEY", review: "claude-sonnet-5-5" },
  { provider: "openai", protocol: openai, variable: "OPENAI_API_KEY", review: "gpt-6.1-sol" },
  { provider: "azure", protocol: azure, variable: "AZURE_API_KEY", review: "gpt-6.1-sol" },
  {
    provider: "bedrock",
    protocol: bedrock,
    variable: "AWS_BEARER_TOKEN_BEDROCK",
    review: "global.anthropic.claude-sonnet-5-5",
  },
  {
    provider: "openrouter",
    protocol: openrouter,
    variable: "OPENROUTER_API_KEY",
    review: "anthropic/claude-sonnet-5.5",
  },
  { provider: "gateway", protocol: gateway, variable: "AI_GATEWAY_API_KEY", review: "anthropic/claude-sonnet-5.5" },
  {
    provider: "google",
    protocol: google,
    variable: "GEMINI_API_KEY",
    review: "gemini-4-argon",
    marked: [],
    costUsd: 0.0054,
  },
  { provider: "openai-compatible", protocol: compatible, variable: "OPENAI_API_KEY", review: "own", marked: [] },
];

async function connect(name, { script = [], key = ` ${KEY}\n`, models = {}, settings: more = {}, ...rest } = {}) {
  const { provider, protocol, variable, review } = PROVIDERS.find((each) => each.provider === name)!;
  const { baseURL, calls } = await startProvider(rest.protocol ?? protocol, script);
  const modelPrices = { own: { input: 2, cacheRead: 0.1, cacheWrite: 2.5, output: 10 } };
  const settings = { provider, baseURL, modelPrices, models: { review, ...models }, ...more };
  return { calls, models: await open(settings, { env: rest.env ?? { [variable]: key } }) };
}

describe.each(PROVIDERS)(
  "$provider",
  ({ provider, variable, review, marked = ["SYSTEM", "SHARED"], costUsd = COST_USD }) => {
    test("sends the schema, marks only the shared prefix, and prices all usage", async () => {
      const { models, calls } = await connect(provider);
      expect(await models.review.ask(question({ shared: "SHARED" }))).toEqual({
        ok: true,
        value: "yes",
        usage: {
          calls: 1,
          inputTokens: 3000,
          cachedInputTokens: 2000,
          outputTokens: 50,
          costUsd: expect.closeTo(costUsd, 9),
        },
      });
      const [{ parts, ...call }] = calls;
      expect(call).toMatchObject({ model: review, limit: 4000, schema: FORMAT.jsonSchema });
      expect(parts.filter((part) => part.marked).map((part) => part.text)).toEqual(marked);
      expect(parts.map((part) => part.text).join(" ")).toMatch(
        /^SYSTEM\sSHARED\s+ONE-OFF\s+Today's date is \d{4}-\d\d-\d\d\.$/,
      );
    });

    test("marks a prefix that few calls share, after the shared text", async () => {
      const { models, calls } = await connect(provider);
      await models.review.ask(question({ shared: "SHARED", prefix: "PREFIX" }));
      const [{ parts }] = calls;
      expect(parts.filter((part) => part.marked).map((part) => part.text)).toEqual(
        marked.length > 0 ? [...marked, "PREFIX"] : [],
      );
      expect(parts.map((part) => part.text).join(" ")).toMatch(/SHARED\s+PREFIX\s+ONE-OFF/);
    });

    test("streams, reads a whole answer too, and takes no broken stream for one", async () => {
      const { models, calls } = await connect(provider, { script: [{ whole: true }, { broken: true }] });
      const whole = await models.review.ask(question());
      expect(whole).toMatchObject({ value: "yes", usage: { calls: 1, costUsd: expect.closeTo(costUsd, 9) } });
      const broken = await models.review.ask(question({ maxCalls: 1 }));
      expect([broken.cause, broken.usage.costUsd > costUsd]).toEqual(["unavailable", true]);
      expect(calls.map((call) => call.streamed)).toEqual([true, true]);
    });

    test("sends the user's headers, fields and effort, and never shows a header's value", async () => {
      const settings = {
        headers: { "X-Team": "Qw7Er9Ty2Ui4" },
        extraBody: { metadata: { user_id: "u" } },
        effort: "low",
      };
      const script = [
        { status: 400, body: { error: { message: "No team Qw7Er9Ty2Ui4" }, message: "No team Qw7Er9Ty2Ui4" } },
      ];
      const { models, calls } = await connect(provider, { settings, script });
      expect((await models.review.ask(question())).message).toContain("No team […]");
      expect(calls).toMatchObject([{ model: review, headers: { "x-team": "Qw7Er9Ty2Ui4" }, body: settings.extraBody }]);
      expect(JSON.stringify(calls[0].body)).toMatch(/(effort|Level)":"low"/);
    });

    test("takes neither a cut-off reply nor a refusal for an answer", async () => {
      const script = [{ stop: "length" }, { stop: "length" }, { stop: "refusal" }];
      const { models, calls } = await connect(provider, { script });
      expect(await models.review.ask(question())).toMatchObject({ cause: "truncated", usage: { outputTokens: 100 } });
      expect(await models.review.ask(question())).toMatchObject({ cause: "refused", usage: { calls: 1 } });
      expect(calls.map((call) => call.limit)).toEqual([4000, 8000, 4000]);
    });

    test("stops at a bad key, names its variable and shows none of it", async () => {
      const { models, calls } = await connect(provider, { key: "sk-Wr0ngK3y9Hh5Jj7Q" });
      const replies = [await models.review.ask(question()), await models.review.ask(question())];
      expect(calls).toHaveLength(1);
      for (const { message } of replies) {
        expect(message).toContain(`Check ${variable}.`);
        expect(message).not.toMatch(/sk-|Wr0n|Jj7Q/);
      }
      expect(models.usage().costUsd).toBe(0);
    });

    test("moves a rejected schema into the prompt", async () => {
      const script = [{ status: 400, body: { error: { message: "This model does not support structured outputs" } } }];
      const { models, calls } = await connect(provider, { script });
      expect(await models.review.ask(question())).toMatchObject({ ok: true });
      expect(calls[1].schema).toBeUndefined();
      expect(calls[1].parts[0].text).toContain(JSON.stringify(FORMAT.jsonSchema));
    });
  },
);

test.each(PROVIDERS.slice(1))("$provider embeds many texts in order", async ({ provider }) => {
  const { models, calls } = await connect(provider, { models: { embed: "amazon.titan-embed-text-v2:0" } });
  const texts = Array.from({ length: provider === "bedrock" ? 3 : 150 }, (_, index) => "x".repeat(index + 1));
  expect(await models.embedder!.embed(texts)).toMatchObject({ ok: true, value: texts.map(vectorOf) });
  expect(calls).toHaveLength(provider === "bedrock" ? 3 : 2);
});

test("anthropic names a refusal's category", async () => {
  const { models } = await connect("anthropic", { script: [{ stop: "refusal" }] });
  expect((await models.review.ask(question())).message).toContain("(category cyber: Looks risky). Use another model");
});

test.each([
  [
    "anthropic",
    { ANTHROPIC_AUTH_TOKEN: KEY, ANTHROPIC_WORKSPACE_ID: "w", ANTHROPIC_CUSTOM_HEADERS: "X-A: 1\r\nX-B: b:c" },
    { authorization: `Bearer ${KEY}`, "anthropic-workspace-id": "w", "x-a": "1", "x-b": "b:c" },
  ],
  [
    "openai",
    { OPENAI_API_KEY: KEY, OPENAI_ORG_ID: "o", OPENAI_PROJECT_ID: "p" },
    { "openai-organization": "o", "openai-project": "p" },
  ],
  ["google", { GOOGLE_API_KEY: KEY }, { "x-goog-api-key": KEY }],
])("%s reads its vendor's variables", async (provider, env, headers) => {
  const { models, calls } = await connect(provider, { env });
  expect(await models.review.ask(question())).toMatchObject({ ok: true });
  expect(calls[0].headers).toMatchObject(headers);
});

test("google stores nothing, unless the endpoint does not know the field", async () => {
  const script = [{ status: 400, body: { error: { message: 'Unknown name "store": Cannot find field.' } } }];
  const { models, calls } = await connect("google", { script });
  expect(await models.review.ask(question())).toMatchObject({ ok: true });
  expect(calls.map(({ body }) => body.store)).toEqual([false, undefined]);
});

test.each(["google", "bedrock"])("%s does without a streaming route that is missing", async (provider) => {
  const { models, calls } = await connect(provider, { script: [{ status: 404, body: {} }] });
  expect(await models.review.ask(question())).toMatchObject({ ok: true });
  expect(calls.map((call) => call.streamed)).toEqual([true, false]);
});

test.each([
  ["flex", expect.closeTo(COST_USD / 2, 9)],
  ["priority", null],
])("openai prices the %s tier", async (tier, costUsd) => {
  const { models } = await connect("openai", { settings: { extraBody: { service_tier: tier } } });
  expect(await models.review.ask(question())).toMatchObject({ ok: true, usage: { costUsd } });
});

test("anthropic refuses an embedding model before any call", async () => {
  await expect(connect("anthropic", { models: { embed: "any" } })).rejects.toMatchObject({ code: "settings" });
});

test.each(["claude-sonnet-9-9", "a-proxy-alias"])("anthropic forces no tool on the unlisted id %s", async (review) => {
  const { models } = await connect("anthropic", { models: { review } });
  expect(await models.review.ask(question())).toMatchObject({ ok: true, usage: { calls: 1, costUsd: null } });
});

test.each(["openai", "azure"])("%s stores nothing and writes only the marked prefix", async (provider) => {
  const { models, calls } = await connect(provider, { models: { verify: "gpt-4o" } });
  await models.review.ask(question());
  await models.verify.ask(question());
  expect(calls[0].body).toMatchObject({ store: false, prompt_cache_options: { mode: "explicit" } });
  expect(calls[1].body).toMatchObject({ store: false, prompt_cache_key: calls[0].body.prompt_cache_key });
  expect(JSON.stringify(calls[1].body)).not.toContain("explicit");
});

test("openai moves to the Responses route when a model is served only there", async () => {
  const { models, calls } = await connect("openai", { protocol: openaiResponses });
  expect(await models.review.ask(question())).toMatchObject({
    ok: true,
    usage: { costUsd: expect.closeTo(COST_USD, 9) },
  });
  expect(calls[1].body.store).toBe(false);
});

test("a rejected cache mark is left off for the rest of the run", async () => {
  const script = [{ status: 400, body: { error: { message: "Unknown parameter: 'prompt_cache_options'." } } }];
  const { models, calls } = await connect("openai", { script });
  await models.review.ask(question());
  await models.review.ask(question());
  expect(calls.map(({ body }) => JSON.stringify(body).includes("prompt_cache"))).toEqual([true, false, false]);
});

test("openrouter may neither drop the schema nor shorten the prompt", async () => {
  const { models, calls } = await connect("openrouter");
  await models.review.ask(question());
  expect(calls[0].body).toMatchObject({
    provider: { require_parameters: true },
    plugins: [{ id: "context-compression", enabled: false }],
  });
});

test("bedrock signs with the access key and region that it is given", async () => {
  const env = {
    AWS_ACCESS_KEY_ID: ACCESS_KEY_ID,
    AWS_SECRET_ACCESS_KEY: KEY,
    AWS_SESSION_TOKEN: "t",
    AWS_REGION: "eu-west-1",
  };
  const { models, calls } = await connect("bedrock", { env });
  expect(await models.review.ask(question())).toMatchObject({ ok: true });
  expect(calls[0].headers).toMatchObject({
    authorization: expect.stringContaining("/eu-west-1/"),
    "x-amz-security-token": "t",
  });
});
