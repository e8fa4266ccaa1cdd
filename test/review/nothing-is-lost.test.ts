import fc from "fast-check";
import { expect, test } from "vitest";
import { runPlan, runReview } from "../../src/entry/run/local.ts";
import { CONFIRMED, found, Raw, REFUTED, startModelServer } from "../support/model-server.ts";
import { cleanEnvironment, scratchFolder } from "../support/repository.ts";

const PRICES = { finder: { input: 3, output: 15 }, verifier: { input: 1, output: 5 } };
const FAULTS = {
  prose: "All good!",
  empty: "",
  overloaded: new Raw({ status: 529, headers: { "retry-after-ms": "1", "retry-after": "0" } }),
  "too long": new Raw({ status: 413 }),
  "cut off": new Raw({ content: '{"summary": "', finishReason: "length" }),
  "spent quota": new Raw({ status: 429, body: { error: { code: "insufficient_quota", message: "No credit." } } }),
};

const scenarios = fc.record({
  files: fc.array(
    fc.record({
      folder: fc.constantFrom("src", "src/deep", "test", "vendor"),
      lineCount: fc.oneof(fc.integer({ min: 1, max: 40 }), fc.integer({ min: 1, max: 900 })),
    }),
    { minLength: 1, maxLength: 7 },
  ),
  settings: fc.record(
    {
      packing: fc.constantFrom("chunked", "chunked", "per-file", "retrieval", "map-reduce", "auto"),
      maxChunkTokens: fc.integer({ min: 300, max: 6000 }),
      maxChunks: fc.integer({ min: 1, max: 9 }),
      contextWindow: fc.constantFrom(6000, 30_000),
      maxFindings: fc.integer({ min: 1, max: 4 }),
      maxFiles: fc.integer({ min: 3, max: 8 }),
      retrievalTopK: fc.integer({ min: 1, max: 5 }),
      reviewConcurrency: fc.integer({ min: 1, max: 5 }),
      thorough: fc.boolean(),
    },
    { requiredKeys: ["packing", "maxChunkTokens"] },
  ),
  capOverSmallest: fc.option(fc.double({ min: 1, max: 3, noNaN: true }), { freq: 3 }),
  /** The model bills all the output that it was allowed. */
  verbose: fc.boolean(),
  /** What happens to each call in turn. */
  script: fc.array(
    fc.oneof(
      { weight: 3, arbitrary: fc.constant(null) },
      { weight: 1, arbitrary: fc.constantFrom(...Object.keys(FAULTS)) },
    ),
    {
      minLength: 1,
      maxLength: 12,
    },
  ),
});

test("whatever fails, every file and candidate has one outcome, reviewed means read, and the cap holds", async () => {
  const server = await startModelServer();
  const place = { cwd: scratchFolder(), env: cleanEnvironment(), cache: false, description: "Change line 3" };

  const property = fc.asyncProperty(scenarios, async (scenario) => {
    const files = scenario.files.map(({ folder, lineCount }, file) => ({
      path: `${folder}/file${file}.txt`,
      lines: Array.from({ length: lineCount }, (_, line) => `file ${file} says line ${line + 1};`),
    }));
    const settings: any = { ...server.settings, ...scenario.settings, modelPrices: PRICES };
    const options = { ...place, diff: files.map(diffOf).join(""), settings };
    if (scenario.capOverSmallest !== null) {
      settings.maxCostUsd = (await runPlan(options)).estimate.smallestCapUsd! * scenario.capOverSmallest || undefined;
    }
    const seen = scriptModel(server, scenario, files);
    const review = await runReview(options);

    expect(review.files.map((file) => file.path).sort()).toEqual(files.map((file) => file.path).sort());
    expect([...review.findings, ...review.dropped].map(({ title }) => title).sort()).toEqual(seen.titles.sort());
    for (const { path, lines } of files) {
      const { outcome, unreadRanges } = review.files.find((file) => file.path === path)!;
      const unread = unreadRanges ?? (outcome === "reviewed" ? [] : [[1, Infinity]]);
      const claimedRead = lines.filter(
        (_, index) => !unread.some(([first, last]) => first <= index + 1 && index + 1 <= last),
      );
      expect(claimedRead.filter((line) => !seen.answeredLines.has(line))).toEqual([]);
    }
    expect(seen.billedUsd).toBeLessThanOrEqual(settings.maxCostUsd ?? Infinity);
    expect(review.usage.costUsd).toBeGreaterThanOrEqual(seen.billedUsd - 1e-9);
    expect(review.passes.length).toBeLessThanOrEqual(settings.maxChunks ?? (settings.packing === "per-file" ? 200 : 8));
    expect(review.findings.filter(({ title }) => !seen.confirmed.has(title))).toEqual([]);

    const allRead = review.files.every(({ outcome }) => outcome === "reviewed" || outcome === "excluded");
    const allChecked = review.dropped.every(({ reason }) => reason !== "unverified");
    expect(review.status !== "complete" || (allRead && allChecked)).toBe(true);
  });
  await fc.assert(property, { seed: 20_261_225, numRuns: Number(process.env.PROPERTY_RUNS ?? 40) });
}, 900_000);

function diffOf({ path, lines }) {
  return `--- /dev/null\n+++ b/${path}\n@@ -0,0 +1,${lines.length} @@\n${lines.map((line) => `+${line}\n`).join("")}`;
}

/** Keeps its own books, so that the report is checked against what the server really saw and said. */
function scriptModel(server, { script, verbose }, files) {
  const seen = { titles: [] as string[], confirmed: new Set(), answeredLines: new Set(), billedUsd: 0 };
  let turn = 0;

  const scripted = (answer) => (call) => {
    const fault = FAULTS[script[turn++ % script.length]];
    if (fault instanceof Raw && "status" in fault) return fault;
    const fields = fault instanceof Raw ? fault : { content: fault ?? JSON.stringify(answer(call)) };
    const usage = {
      prompt_tokens: Math.ceil((call.system.length + call.user.length) / (verbose ? 1.1 : 4)),
      completion_tokens: verbose ? call.body.max_tokens : 100,
    };
    const { input, output } = PRICES[call.model];
    seen.billedUsd += (usage.prompt_tokens * input + usage.completion_tokens * output) / 1e6;
    return new Raw(Object.assign({ usage }, fields));
  };
  const read = (call) => {
    const lines = [...call.user.matchAll(/^\+\d+ (file (\d+) says .*)$/gm)];
    for (const [, line] of lines) seen.answeredLines.add(line);
    return lines;
  };

  server.handlers.summarise = scripted((call) => ({
    summary: "Lines.",
    riskyLines: [{ quote: read(call)[0]?.[1], why: "" }],
  }));
  server.handlers.find = scripted((call) => {
    const [first] = read(call);
    const real = { path: files[Number(first?.[2] ?? 0)].path, quote: first?.[1] ?? "nothing" };
    const variants = [real, real, { ...real, quote: "invented" }, { ...real, confidence: 0.1 }, { severity: "low" }];
    return found(
      ...variants.map((fields) => ({
        ...fields,
        title: `Candidate ${seen.titles.push(`Candidate ${seen.titles.length + 1}`)}`,
      })),
    );
  });
  server.handlers.verify = scripted((call) => {
    if (turn % 4 === 0) return REFUTED;
    seen.confirmed.add(/^Title: (.*)$/m.exec(call.user)?.[1]);
    return CONFIRMED;
  });
  return seen;
}
