import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { CONFIRMED, found, NO_FINDINGS, Raw } from "../support/model-server.ts";
import { filesIn, linesOfCode, outcomesOf, setUpReview } from "../support/review.ts";

/** Each file is about 550 tokens, so that a pass of 700 holds one. */
const filesNamed = (...names) => Object.fromEntries(names.map((name) => [`${name}/${name}.ts`, linesOfCode(name, 60)]));
const onePassAFile = { maxChunkTokens: 700 };
const bugIn = (call) => found({ path: filesIn(call)[0], quote: `${filesIn(call)[0][0]}_7 = compute(6);` });
const never = () => new Promise(() => {});

describe("passes", () => {
  test("the first runs alone, the rest side by side within the limit, all with one prefix", async () => {
    const inFlightAtStart: number[] = [];
    let inFlight = 0;
    const { promise: fannedOut, resolve } = withResolvers();
    const find = async () => {
      inFlightAtStart.push(inFlight++);
      if (inFlight === 2) resolve();
      await (inFlightAtStart.length === 1 ? sleep(50) : fannedOut);
      inFlight--;
      return NO_FINDINGS;
    };
    const { review, model } = await setUpReview({
      after: filesNamed("a", "b", "c", "d", "e"),
      handlers: { find },
      settings: { ...onePassAFile, reviewConcurrency: 2 },
    });
    expect((await review()).passes).toHaveLength(5);
    expect(inFlightAtStart.slice(0, 3)).toEqual([0, 0, 1]);
    expect(Math.max(...inFlightAtStart)).toBe(1);
    expect(new Set(model.calls.map((call) => call.system)).size).toBe(1);
    expect(model.calls[0].user).toContain("e/e.ts +60 -0");
  });

  test("what a pass is told of the others is bounded, however many files there are", async () => {
    const after = Object.fromEntries(
      Array.from({ length: 400 }, (_, index) => [`packages/p${index}/src/main.ts`, `run(${index});\n`]),
    );
    const { review, model } = await setUpReview({
      after,
      handlers: { find: NO_FINDINGS },
      settings: { maxChunkTokens: 1000 },
    });
    expect((await review()).status).toBe("complete");
    for (const call of model.calls) expect(call.user.length).toBeLessThan(4000 + 4000);
  });

  test("files beyond maxChunks are named, with the three ways out", async () => {
    const { review } = await setUpReview({
      after: filesNamed("a", "b", "c"),
      handlers: { find: NO_FINDINGS },
      settings: { ...onePassAFile, maxChunks: 2 },
    });
    const result = await review();
    expect(result).toMatchObject({ status: "limited", gate: { exitCode: 0 } });
    expect(outcomesOf(result)["c/c.ts"]).toBe("skipped: max-chunks");
    expect(result.warnings[0].message).toMatch(/maxChunks.*pathFilters.*smaller change/);
    expect((await review({ settings: { failOnSkipped: true } })).gate.exitCode).toBe(1);
  });

  test("maxFiles keeps the highest-ranked files", async () => {
    const after = { "notes.md": linesOfCode("n", 90), "a.test.ts": linesOfCode("t", 50), "b.ts": "one();\n" };
    const { plan } = await setUpReview({ after, settings: { maxFiles: 2 } });
    expect(outcomesOf(await plan())).toEqual({
      "b.ts": "planned",
      "a.test.ts": "planned",
      "notes.md": "skipped: max-files",
    });
  });

  test("a file larger than the window is read in parts, and what did not fit is given as lines", async () => {
    const { review, model } = await setUpReview({
      after: { "big.ts": linesOfCode("big", 3000) },
      handlers: { find: NO_FINDINGS },
      settings: { contextWindow: 30_000, maxChunks: 2 },
    });
    const { files, passes } = await review();
    expect(passes).toMatchObject([{ oversized: true }, { oversized: true }]);
    expect(files).toMatchObject([
      { outcome: "skipped", reason: "max-chunks", unreadRanges: [[expect.any(Number), 3000]] },
    ]);
    const firstUnread = files[0].unreadRanges![0][0];
    expect(model.calls[1].user).toContain(`+${firstUnread - 1} export const big_${firstUnread - 1} `);
    expect(model.calls[1].user).not.toContain(`big_${firstUnread} `);
  });

  test("plan and review agree", async () => {
    const { plan, review } = await setUpReview({
      after: filesNamed("a", "b", "c"),
      handlers: { find: NO_FINDINGS },
      settings: onePassAFile,
    });
    const events: any[] = [];
    const planned = await plan();
    expect((await review({ onProgress: (event) => events.push(event) })).passes).toEqual(planned.passes);
    expect(events[0].plan.estimate).toEqual(planned.estimate);
  });
});

describe("faults", () => {
  test("one failed pass loses only its own files", async () => {
    const find = (call) => (filesIn(call)[0] === "b/b.ts" ? "I would rather not." : bugIn(call));
    const { review } = await setUpReview({
      after: filesNamed("a", "b", "c"),
      handlers: { find, verify: CONFIRMED },
      settings: onePassAFile,
    });
    const result = await review();
    expect(outcomesOf(result)).toEqual({ "a/a.ts": "reviewed", "b/b.ts": "failed: model-error", "c/c.ts": "reviewed" });
    expect(result).toMatchObject({ status: "incomplete", findings: [{ path: "a/a.ts" }, { path: "c/c.ts" }] });
  });

  const tooLong = new Raw({ status: 400, body: { error: { message: "prompt is too long" } } });
  const cutOff = new Raw({ content: '{"summary": "x", "findings": [', finishReason: "length" });

  test.each([
    ["too long", tooLong],
    ["cut off", cutOff],
  ])("a pass whose answer is %s is read in smaller parts", async (_, failure) => {
    const find = (call) => (filesIn(call).length > 2 ? failure : NO_FINDINGS);
    const { review } = await setUpReview({ after: filesNamed("a", "b", "c", "d"), handlers: { find } });
    expect((await review()).status).toBe("complete");
  });

  test.each([
    ["prose", "Looks fine to me!"],
    ["an empty answer", ""],
    ["JSON of another kind", { ok: true }],
    ["too long", tooLong],
    ["cut off", cutOff],
  ])("an endpoint that always answers %s gets at most three calls a pass", async (_, find) => {
    const { review, model } = await setUpReview({
      after: filesNamed("a", "b"),
      handlers: { find },
      settings: onePassAFile,
    });
    const result = await review();
    expect(Object.values(outcomesOf(result))).toEqual(["failed: model-error", "failed: model-error"]);
    expect(model.calls.length).toBeLessThanOrEqual(6);
  });

  test("an abort returns what is finished", async () => {
    const controller = new AbortController();
    const find = (call) => (filesIn(call)[0] === "a/a.ts" ? NO_FINDINGS : (controller.abort(), never()));
    const { review } = await setUpReview({ after: filesNamed("a", "b"), handlers: { find }, settings: onePassAFile });
    const result = await review({ signal: controller.signal });
    expect(outcomesOf(result)).toEqual({ "a/a.ts": "reviewed", "b/b.ts": "failed: interrupted" });
    expect(result).toMatchObject({ status: "incomplete", warnings: [{ code: "interrupted" }] });
  });

  test("a deadline ends a call that hangs, and names the setting", async () => {
    const { review } = await setUpReview({
      after: filesNamed("a"),
      handlers: { find: never },
      settings: { deadlineMinutes: 0.005 },
    });
    const result = await review();
    expect(outcomesOf(result)).toEqual({ "a/a.ts": "failed: interrupted" });
    expect(result.warnings[0].message).toContain("deadlineMinutes");
  });

  test("a rerun costs nothing and finds the same; after a failure it pays only for what is missing", async () => {
    let broken = true;
    const find = (call) => (broken && filesIn(call)[0] === "b/b.ts" ? "No." : bugIn(call));
    const { review } = await setUpReview({
      after: filesNamed("a", "b"),
      handlers: { find, verify: CONFIRMED },
      settings: onePassAFile,
    });
    await review({ cache: true });
    broken = false;
    const resumed = await review({ cache: true });
    expect(resumed).toMatchObject({ status: "complete", usage: { calls: 2 } });
    expect(await review({ cache: true })).toMatchObject({ findings: resumed.findings, usage: { calls: 0 } });
  });
});

describe("money", () => {
  const modelPrices = { finder: { input: 2, output: 10 }, verifier: { input: 0.5, output: 2 } };

  test("an unknown price is unknown, and under a cap it is a refusal that shows the lines to add", async () => {
    const { review, plan, model } = await setUpReview({ after: filesNamed("a"), handlers: { find: NO_FINDINGS } });
    await expect(
      review({ settings: { maxCostUsd: 5, modelPrices: { finder: modelPrices.finder } } }),
    ).rejects.toMatchObject({
      code: "price-unknown",
      message: expect.stringContaining('modelPrices: { "verifier": { input:'),
    });
    expect(model.calls).toEqual([]);
    expect((await plan()).estimate.costUsd).toBeNull();
    expect((await review()).usage.costUsd).toBeNull();
  });

  test("an estimate over the cap refuses before any call, and the smallest cap that plan names works", async () => {
    const { review, plan, model } = await setUpReview({
      after: filesNamed("a", "b", "c"),
      handlers: { find: bugIn, verify: CONFIRMED },
      settings: { ...onePassAFile, modelPrices },
    });
    const { costUsd, smallestCapUsd } = (await plan()).estimate;
    expect(costUsd).toBeGreaterThan((await plan({ verify: false })).estimate.costUsd!);
    await expect(review({ settings: { maxCostUsd: costUsd! * 0.99 } })).rejects.toMatchObject({ code: "over-cap" });
    expect(model.calls).toEqual([]);
    expect(await review({ settings: { maxCostUsd: smallestCapUsd } })).toMatchObject({
      status: "complete",
      findings: { length: 3 },
    });
  });

  test("a dear first pass stops the fan-out, and its findings are still verified", async () => {
    const dear = (call) =>
      new Raw({
        content: JSON.stringify(bugIn(call)),
        usage: { prompt_tokens: 3000, completion_tokens: call.body.max_tokens },
      });
    const { review, model } = await setUpReview({
      after: filesNamed("a", "b", "c"),
      handlers: { find: dear, verify: CONFIRMED },
      settings: { ...onePassAFile, modelPrices, maxCostUsd: 0.2 },
    });
    const result = await review();
    expect(model.callsOf("find")).toHaveLength(1);
    expect(outcomesOf(result)).toEqual({
      "a/a.ts": "reviewed",
      "b/b.ts": "failed: cost-cap",
      "c/c.ts": "failed: cost-cap",
    });
    expect(result).toMatchObject({ status: "incomplete", findings: [{ path: "a/a.ts" }] });
    expect(result.usage.costUsd).toBeLessThanOrEqual(0.2);
  });
});

function withResolvers() {
  let resolve;
  const promise = new Promise((done) => (resolve = done));
  return { promise, resolve };
}
