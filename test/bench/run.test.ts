import { readFileSync } from "node:fs";
import { join } from "node:path";
import { PassThrough } from "node:stream";
import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { renderBenchPage, renderBenchTerminal } from "../../src/entry/bench/report/page.ts";
import { openOutput } from "../../src/entry/cli/output-stream.ts";
import { parseCommandLine } from "../../src/entry/cli/program.ts";
import { NO_FINDINGS, Raw } from "../support/model-server.ts";
import { JUDGE, nameIn, REVIEWERS, setUpBench } from "./support.ts";

/** Input is free and each reply has 10,000 tokens, so that every call costs ten cents. */
const PRICE = { input: 0, output: 10 };
const billed = (reply) =>
  new Raw({ content: JSON.stringify(reply), usage: { prompt_tokens: 2000, completion_tokens: 10_000 } });

async function runCli(args, { cwd, env }) {
  const [out, error] = [new PassThrough(), new PassThrough()];
  const printed = Promise.all([text(out), text(error)]);
  const streams = { stdin: () => process.stdin, stdout: openOutput(out, env), stderr: openOutput(error, env) };
  const exitCode = await parseCommandLine(["bench", ...args])({
    cwd,
    env,
    signal: new AbortController().signal,
    ...streams,
  });
  for (const stream of [out, error]) stream.end();
  const [stdout, stderr] = await printed;
  return { exitCode, stdout, stderr };
}

test("one budget holds for reviews and judge; a second run resumes, and counts replays in cost but not latency", async () => {
  const { bench, model } = await setUpBench({
    names: ["one", "two", "three"],
    settings: { modelPrices: { finder: PRICE, verifier: PRICE } },
    handlers: {
      find: (call) => billed(REVIEWERS.exact(nameIn(call))),
      "judge-bugs": (call) => billed(JUDGE["judge-bugs"](call)),
      "judge-comments": (call) => billed(JUDGE["judge-comments"](call)),
    },
  });
  const options = { approaches: ["baseline"], cache: true, concurrency: 1 };

  const capped = await bench({ ...options, budgetUsd: 0.401 });
  expect(model.calls.map(({ kind }) => kind)).toEqual(["find", "judge-comments", "judge-bugs", "find"]);
  expect(capped).toMatchObject({ status: "incomplete", sample: { changes: 1 }, warnings: [{ code: "cost-cap" }] });
  expect(capped.spent.costUsd).toBeCloseTo(0.4);

  const resumed = await bench(options);
  expect(model.calls).toHaveLength(9);
  expect(resumed.spent.costUsd).toBeCloseTo(0.5);
  expect(resumed.arms[0]).toMatchObject({
    caught: { hits: 3 },
    perChange: { outputTokens: 10_000, costUsd: expect.closeTo(0.1) },
    latency: { reviews: 1 },
  });
});

test("a price that is set later applies to the replies that were cached without one", async () => {
  const { bench } = await setUpBench({ handlers: { find: billed(NO_FINDINGS) } });
  const costWith = async (modelPrices) =>
    (await bench({ approaches: ["baseline"], cache: true, settings: { modelPrices } })).arms[0].totalCostUsd;

  expect(await costWith({})).toBeNull();
  expect(await costWith({ finder: PRICE })).toBeCloseTo(0.1);
});

test("a cap without a price, or no model, is refused before any call", async () => {
  const { bench, model } = await setUpBench();
  await expect(bench({ budgetUsd: 1 })).rejects.toMatchObject({ code: "price-unknown" });
  await expect(bench({ settings: { provider: "none" } })).rejects.toMatchObject({ code: "model-unavailable" });
  expect(model.calls).toEqual([]);
});

test("an interrupted run scores the changes that every arm finished", async () => {
  const interrupt = new AbortController();
  const find = (call) => {
    if (nameIn(call) === "two" && call.model === "silent") interrupt.abort();
    return REVIEWERS[call.model](nameIn(call));
  };
  const { bench } = await setUpBench({ names: ["one", "two", "three"], handlers: { find } });
  const report = await bench({ models: ["exact", "silent"], concurrency: 1, signal: interrupt.signal });

  expect(report.cases.map(({ finished }) => finished)).toEqual([true, false, false]);
  expect(report.arms.map(({ caught }) => `${caught.hits}/${caught.total}`)).toEqual(["1/1", "0/1"]);
  expect(renderBenchTerminal(report)).toContain("The run was interrupted, with 2 of 3 changes unfinished");
});

test("the command runs all reviews at once, after its estimate, and writes the three reports", async () => {
  const waiting: (() => void)[] = [];
  const find = () =>
    new Promise((resolve) => {
      if (waiting.push(() => resolve(NO_FINDINGS)) === 6) for (const answer of waiting) answer();
    });
  const setup = await setUpBench({ names: ["one", "two", "clean"], handlers: { find } });
  const { model, manifest, repos, cwd } = setup;
  const flags = "--strategies chunked,baseline --concurrency all --no-judge --no-cache --json a.json --html a.html";
  const result = await runCli([...model.flags, "--manifest", manifest, "--repos", repos, ...flags.split(" ")], setup);

  expect(result.exitCode).toBe(0);
  expect(result.stderr).toMatch(/Estimate for 6 reviews of 3 changes.*\n1\/6 /);
  expect(result.stdout).toMatch(/^Arm +Location only +Location only, first 5 .*\nchunked +0\/2 0% \(0–66\)/m);
  for (const report of [result.stdout, readFileSync(join(cwd, "a.html"), "utf8")]) {
    expect(report.replace(/\s+/g, " ")).toMatch(
      /Decision by size.*Too small a sample.*packing: chunked.*not exhaustive.*not a bill.*repositories only.*flatters/,
    );
  }
  expect(JSON.parse(readFileSync(join(cwd, "a.json"), "utf8")).cases).toHaveLength(3);
});

test.each([
  ["--strategies fast", "Choose from chunked"],
  ["--count 0", "whole number"],
  ["--model a --models b", "cannot be used with"],
  ["--source mined --repos x", "do not go with"],
  ["--html nowhere/a.html", "its folder does not exist"],
])("refuses %s", async (flags, message) => {
  await expect(runCli(flags.split(" "), { cwd: import.meta.dirname, env: {} })).rejects.toThrow(message);
});

test("names and paths stay text in the page and on the terminal", async () => {
  const hostile = '<img src="x">\x1b[2J';
  const { bench, cases, saveManifest } = await setUpBench();
  cases[0].bugs[0].path = hostile;
  saveManifest();
  const report = await bench({ models: [hostile, "exact"], approaches: ["baseline"] });

  const page = renderBenchPage(report);
  expect(page).toContain("&#60;img src=&#34;x&#34;&#62;");
  expect(page).not.toMatch(/<img|<script|<link|url\(|NaN/);
  expect(page.match(/<circle/g)).toHaveLength(2);
  expect(renderBenchTerminal(report)).not.toContain("\x1b");
});
