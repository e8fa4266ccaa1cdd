import { describe, expect, test } from "vitest";
import { open } from "../../../test/support/providers/question.ts";
import { cleanEnvironment } from "../../../test/support/repository.ts";
import { DEFAULT_SETTINGS } from "../../settings/settings.ts";
import { chooseModels, describeCredentials } from "./profiles.ts";
import { lookUp } from "./prices.ts";

const choose = (settings, untrustedPrices: string[] = []) =>
  chooseModels({ settings: { ...DEFAULT_SETTINGS, ...settings }, env: cleanEnvironment(), untrustedPrices });
const MILLION_IN = { inputTokens: 1_000_000, outputTokens: 0 };

describe("models", () => {
  test.each(["anthropic", "openai", "google", "bedrock", "openrouter", "gateway"])(
    "every default of %s has a price and a window, and verifying is cheaper",
    async (provider) => {
      const { profiles } = await choose({ provider });
      const [review, verify, triage, deep] = ["review", "verify", "triage", "deep"].map((role) => profiles[role]);
      for (const model of [review, verify, triage, deep]) expect(model.contextWindow).toBeGreaterThan(128_000);
      const [reviewUsd, ...others] = [review, verify, triage, deep].map((model) => model.price.costUsd(MILLION_IN));
      expect(others.map((usd) => usd > 0 && Math.sign(usd - reviewUsd))).toEqual([-1, -1, 1]);
    },
  );

  test("other roles take the provider's default, else the review model", async () => {
    const models = { review: "mine" };
    expect((await choose({ provider: "openai", models })).profiles.verify.id).toBe("gpt-6-luna");
    expect((await choose({ provider: "azure", models })).profiles.verify.id).toBe("mine");
  });

  test.each(["azure", "openai-compatible"])("%s needs a model named", async (provider) => {
    await expect(choose({ provider })).rejects.toMatchObject({
      code: "settings",
      message: expect.stringContaining("--model"),
    });
  });

  test.each(["auto", "none"])("%s without a key or a local model is no model", async (provider) => {
    expect((await choose({ provider })).profiles).toBeUndefined();
  });
});

describe("prices", () => {
  test("a whole call is billed at the tier that it reaches, and its worst case at the tier that its bytes reach", async () => {
    const { price } = (await choose({ provider: "anthropic" })).profiles.verify;
    expect(price.costUsd({ inputTokens: 100_000, outputTokens: 1000 })).toBeCloseTo(0.0105, 9);
    expect(price.costUsd({ inputTokens: 200_000, outputTokens: 1000 })).toBeCloseTo(0.1025, 9);
    expect(price.worstCaseUsd(200_000, 1000)).toBeCloseTo(0.1275, 9);
  });

  test("a dated price takes effect on its day", async () => {
    const on = async (day) => (await lookUp("google", "gemini-3.8-flash", new Date(day))).rates!(0).input;
    expect([await on("2026-12-30"), await on("2027-01-02")]).toEqual([0.75, 1.5]);
  });

  test.each([
    ["anthropic", "claude-sonnet-5-6"],
    ["aws", "global.anthropic.claude-sonnet-5-6"],
  ])("%s has a price for %s", async (catalogue, id) => {
    expect((await lookUp(catalogue, id)).rates!(0)).toMatchObject({ input: 2, output: 10 });
  });

  test("our own table fills a gap in the price data", async () => {
    const { rates } = await lookUp("openai", "gpt-6.1-terra");
    expect([rates!(0).output, rates!(300_000).output]).toEqual([5, 7.5]);
  });

  test.each([
    ["gpt-6.1-sol", 1_050_000],
    ["qwen3:8b", 128_000],
    ["constructor", 128_000],
  ])("on openai-compatible, %s has no price and a window of %d", async (review, contextWindow) => {
    const { profiles } = await choose({ provider: "openai-compatible", models: { review } });
    expect(profiles.review).toMatchObject({ price: undefined, contextWindow });
  });

  test("an untrusted price may raise a known one or state an unknown one, but not lower any", async () => {
    const inputUsd = async (review, input, trusted) => {
      const settings = { provider: "anthropic", models: { review }, modelPrices: { [review]: { input, output: 10 } } };
      const { profiles, warnings } = await choose(settings, trusted ? [] : [review]);
      return [profiles.review.price.costUsd(MILLION_IN), ...warnings.map(({ code }) => code)];
    };
    expect(await inputUsd("claude-sonnet-5-5", 0, true)).toEqual([0]);
    expect(await inputUsd("claude-sonnet-5-5", 0, false)).toEqual([2, "untrusted-price"]);
    expect(await inputUsd("claude-sonnet-5-5", 3, false)).toEqual([3]);
    expect(await inputUsd("private-model", 1, false)).toEqual([1]);
  });
});

describe("credentials", () => {
  test.each([
    [{ OPENAI_API_KEY: "k", ANTHROPIC_API_KEY: "k" }, undefined, "anthropic", "ANTHROPIC_API_KEY"],
    [{ ANTHROPIC_API_KEY: " ", GEMINI_API_KEY: "k", OPENROUTER_API_KEY: "k" }, undefined, "google", "GEMINI_API_KEY"],
    [{ AWS_ACCESS_KEY_ID: "k", GOOGLE_API_KEY: "k" }, undefined, "auto", undefined],
    [{}, "http://127.0.0.1:8080/v1", "openai-compatible", undefined],
  ])("auto with %j and baseURL %s is %s", (env, baseURL, provider, variable) => {
    expect(describeCredentials({ provider: "auto", baseURL }, env)).toEqual({
      provider,
      variable,
      present: !!variable,
    });
  });

  test("auto says which key it went by", async () => {
    const events: unknown[] = [];
    await open({}, { env: { OPENROUTER_API_KEY: "k" }, onProgress: (event) => events.push(event) });
    expect(events).toEqual([{ kind: "note", message: "Using openrouter, because OPENROUTER_API_KEY is set." }]);
  });

  test.each([
    [{ provider: "anthropic" }, {}, "credentials", "ANTHROPIC_API_KEY"],
    [{ provider: "openai" }, { OPENAI_API_KEY: "hunter\ntwo" }, "credentials", "Paste the key again"],
    [{ provider: "bedrock" }, { AWS_ACCESS_KEY_ID: "hunter", AWS_REGION: "r" }, "credentials", "AWS_SECRET_ACCESS_KEY"],
    [{ provider: "bedrock" }, { AWS_BEARER_TOKEN_BEDROCK: "hunter" }, "settings", "AWS_REGION"],
    [{ provider: "azure" }, { AZURE_API_KEY: "hunter" }, "settings", "AZURE_RESOURCE_NAME"],
    [{ provider: "openai-compatible" }, {}, "settings", "--base-url"],
    [{ baseURL: "http://127.0.0.1/v1", headers: { a: "hunter\ntwo" } }, {}, "settings", "header"],
    [{ baseURL: "http://127.0.0.1/v1", extraBody: { max_tokens: 9 } }, {}, "settings", "max_tokens"],
    [{ baseURL: "localhost:8080" }, {}, "settings", "not an address"],
    [{ baseURL: "http://me:hunter@127.0.0.1/v1" }, {}, "settings", "password"],
  ])("%j with %j is refused", async (settings, env, code, cure) => {
    const refusal = await open({ models: { review: "m" }, ...settings }, { env }).catch((error) => error);
    expect(refusal).toMatchObject({ code, message: expect.stringContaining(cure) });
    expect(refusal.message).not.toContain("hunter");
  });
});
