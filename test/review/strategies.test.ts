import { describe, expect, test } from "vitest";
import { CONFIRMED, found, NO_FINDINGS } from "../support/model-server.ts";
import { filesIn, linesOfCode, outcomesOf, setUpReview } from "../support/review.ts";

const many = (count, lines = 3, pathOf = (index) => `src/file${index}.ts`) =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => [pathOf(index), linesOfCode(`f${index}`, lines)]));

describe("single-shot", () => {
  test("refuses what does not fit before any call, and names the alternatives", async () => {
    const { review } = await setUpReview({
      after: many(3, 60),
      settings: { packing: "single-shot", maxChunkTokens: 1000 },
    });
    await expect(review()).rejects.toMatchObject({
      code: "too-large",
      message: expect.stringMatching(/maxChunkTokens.*chunked/),
    });
  });
});

describe("per-file", () => {
  test("gives each file a pass, beyond the usual eight", async () => {
    const { review, model } = await setUpReview({
      after: many(10),
      handlers: { find: NO_FINDINGS },
      settings: { packing: "per-file" },
    });
    expect((await review()).status).toBe("complete");
    expect(model.calls.map((call) => filesIn(call).length)).toEqual(Array(10).fill(1));
  });

  test("reports the lines beyond maxFileTokens", async () => {
    const { review } = await setUpReview({
      after: { "a.ts": linesOfCode("a", 100) },
      handlers: { find: NO_FINDINGS },
      settings: { packing: "per-file", maxFileTokens: 200 },
    });
    const { status, files, passes } = await review();
    expect(status).toBe("limited");
    expect(passes[0].tokens).toBeLessThanOrEqual(200);
    expect(files).toMatchObject([{ reason: "max-file-tokens", unreadRanges: [[expect.any(Number), 100]] }]);
  });
});

describe("retrieval", () => {
  const after = { ...many(4, 20), "src/net.ts": "export const maxRetryAttempts = 3;\n" };
  const settings = { packing: "retrieval", retrievalTopK: 1 };

  test("reads the files that match the description, across identifier styles, and says how it chose", async () => {
    const { review } = await setUpReview({ after, handlers: { find: NO_FINDINGS }, settings });
    const result = await review({ description: "Limit the retry attempt count" });
    expect(outcomesOf(result)).toMatchObject({ "src/net.ts": "reviewed", "src/file0.ts": "skipped: not-retrieved" });
    expect(result.warnings).toContainEqual({ code: "retrieval", message: expect.stringContaining("BM25") });
  });

  test("falls back to the commit messages, then to the ordinary ranking", async () => {
    const { plan, repository } = await setUpReview({ after, settings });
    expect((await plan()).passes[0].files).toEqual(["src/file0.ts"]);
    repository.commit({}, "Bound retry attempts");
    expect((await plan({ uncommitted: false, base: "HEAD~1" })).passes[0].files).toEqual(["src/net.ts"]);
  });
});

describe("map-reduce", () => {
  const settings = { packing: "map-reduce", models: { review: "finder", verify: "verifier", triage: "triage" } };

  test("the finder reads summaries with real lines only; its findings are located and verified on the code", async () => {
    const riskyLines = [
      { quote: "f1_2 = compute(1);", why: "Off by one." },
      { quote: "invented();", why: "Not there." },
    ];
    const { review, model } = await setUpReview({
      after: many(3),
      handlers: {
        summarise: { summary: "Adds constants.", riskyLines },
        find: found({ path: "src/file1.ts", quote: "export const f1_2 = compute(1);" }),
        verify: CONFIRMED,
      },
      settings,
    });
    const result = await review();
    expect(result).toMatchObject({ status: "complete", findings: [{ path: "src/file1.ts", startLine: 2 }] });
    expect(result.files.map((file) => file.readVia)).toEqual(["summary", "summary", "summary"]);
    expect(model.callsOf("summarise").map((call) => call.model)).toEqual(["triage", "triage", "triage"]);
    expect(model.callsOf("find")[0].user).toContain("+2 export const f1_2 = compute(1);");
    expect(model.callsOf("find")[0].user).not.toMatch(/invented|f1_3/);
    expect(model.callsOf("verify")[0].user).toContain("f1_3");
  });

  test("summaries that overflow a pass are condensed in layers", async () => {
    const { review, model } = await setUpReview({
      after: many(12),
      handlers: { summarise: { summary: "It changes. ".repeat(25) }, find: NO_FINDINGS },
      settings: { ...settings, maxChunkTokens: 500, maxChunks: 1 },
    });
    expect(await review()).toMatchObject({ status: "complete", passes: [{ files: { length: 12 } }] });
    expect(model.callsOf("summarise").length).toBeGreaterThan(12);
  });

  test("a summary that fails loses only its file", async () => {
    const summarise = (call) => (filesIn(call)[0] === "src/file0.ts" ? "No." : { summary: "Fine." });
    const { review } = await setUpReview({ after: many(2), handlers: { summarise, find: NO_FINDINGS }, settings });
    expect(outcomesOf(await review())).toEqual({ "src/file0.ts": "failed: model-error", "src/file1.ts": "reviewed" });
  });
});

describe("auto", () => {
  const modelPrices = { finder: { input: 2, output: 10 }, verifier: { input: 0.1, output: 0.5 } };
  const workspace = {
    ...many(30, 2, (index) => `libs/p${index % 3}/f${index}.ts`),
    "libs/p0/retry.ts": "retryLimit();\n",
  };
  const manifests = { "libs/p0/package.json": "{}\n", "libs/p1/package.json": "{}\n" };

  test.each([
    ["per-file", "maxFileTokens is set", { after: many(2), settings: { maxFileTokens: 500 } }],
    ["per-file", "would pass maxCostUsd", { after: many(2, 4000), settings: { modelPrices, maxCostUsd: 0.3 } }],
    ["single-shot", "At most 5 files", { after: many(5) }],
    ["retrieval", "several packages", { before: manifests, after: workspace }],
    ["chunked", "No other strategy", { after: workspace }],
    ["map-reduce", "more than maxChunks", { after: many(6, 60), settings: { maxChunkTokens: 700, maxChunks: 2 } }],
    [
      "per-file",
      "under twice the estimate",
      { after: many(16, 1200), settings: { modelPrices, maxCostUsd: 3.9, maxChunks: 16 } },
    ],
    ["chunked", "No other strategy", { after: many(16, 1200), settings: { modelPrices, maxCostUsd: 3.9 } }],
  ])("takes %s: %s", async (packing, reason, scenario) => {
    const { plan } = await setUpReview(scenario);
    const result = await plan({ description: "Set a retry limit", settings: { packing: "auto" } });
    expect(result).toMatchObject({ packing, packingReason: expect.stringContaining(reason) });
  });

  test.each([0.2, 0.3, 0.5])("the cap for a file that it works out runs to the end under $%d", async (maxCostUsd) => {
    const { plan } = await setUpReview({
      after: many(2, 4000),
      settings: { packing: "auto", modelPrices, maxCostUsd },
    });
    expect((await plan()).estimate.smallestCapUsd).toBeLessThanOrEqual(maxCostUsd);
  });

  test("stays with chunked when the summaries would not fit the cap", async () => {
    const settings = { packing: "auto", maxChunkTokens: 700, maxChunks: 1, modelPrices, maxCostUsd: 0.15 };
    const { plan } = await setUpReview({ after: many(25, 60), settings });
    expect((await plan()).packing).toBe("chunked");
  });
});
