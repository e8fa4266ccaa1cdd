import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createWorkerMetrics } from "../../src/entry/service/worker/metrics.ts";
import { encodeCheckpoint, encodeThreadState } from "../../src/pull-request/marker.ts";
import { buggy } from "../support/bug-finder.ts";
import { runCommand } from "../support/command.ts";
import { addComment } from "../support/github/state.ts";
import { setUpPullRequest } from "../support/pull-request.ts";
import { cleanEnvironment, scratchFolder } from "../support/repository.ts";

const PRICES = { finder: { input: 3, output: 15 }, verifier: { input: 3, output: 15 } };
const files = (...names) => Object.fromEntries(names.map((name) => [`src/${name}.ts`, `${buggy(name)}\n`]));

async function setUp(options = {}) {
  const scene = await setUpPullRequest({ after: files("one"), settings: { modelPrices: PRICES }, ...options });
  const { github } = scene;
  const cwd = scratchFolder();
  const env = cleanEnvironment({ ...github.env, GITHUB_TOKEN: github.addToken({ login: "maintainer" }) });
  const stats = (...args) => runCommand(["stats", github.url, ...args], { cwd, env });
  const json = async (...args) => JSON.parse((await stats("--format", "json", ...args)).stdout);
  return { ...scene, cwd, stats, json };
}

test("counts what real reviews left, with dismissals that no run has seen", async () => {
  const { github, pull, run, threadOf, json } = await setUp({ after: files("one", "two", "three", "four") });
  const runs = [await run()];
  pull.push({ "src/one.ts": "mended();\n" });
  runs.push(await run());
  pull.reply(threadOf("two"), "maintainer", "/reticle dismiss by design");
  pull.react(threadOf("three"), "author");
  pull.react(threadOf("four"), "stranger");
  pull.merge();
  runs.push(await run({ on: github.openPullRequest({ files: files("five") }) }));
  github.openPullRequest({ files: files("never_reviewed") });

  const { totals, mostDismissed, warnings } = await json();
  expect(totals).toMatchObject({ pullRequests: 2, posted: 5, fixed: 1, dismissed: 2, open: 2, mergedOpen: 1 });
  expect(totals.actedOn).toBe(0.25);
  expect(totals.costUsd).toBeCloseTo(
    runs.reduce((sum, { review }) => sum + review.usage.costUsd, 0),
    6,
  );
  expect(mostDismissed[0].quietWith).toBe('reticle learn correctness/null-dereference --path "src/**"');
  expect(warnings).toEqual([]);
});

test("the service's metrics count each event once, and agree", async () => {
  const { pull, run, threadOf, json } = await setUp({ after: files("one", "two", "three") });
  const { registry, onRecorded } = createWorkerMetrics();
  await run({ onRecorded });
  pull.push({ "src/one.ts": "mended();\n" });
  pull.reply(threadOf("two"), "maintainer", "/reticle dismiss by design");
  await run({ onRecorded });
  await run({ onRecorded });
  pull.merge();
  await run({ onRecorded, trigger: { kind: "merged" } });

  const text = await registry.metrics();
  const counts = [...text.matchAll(/event="(.*?)".* (\d+)/g)].map(([, event, count]) => [event, Number(count)]);
  expect(Object.fromEntries(counts)).toEqual({ posted: 3, fixed: 1, dismissed: 1, "merged-open": 1 });
  expect(text).toContain("reticle_pull_requests_total 1\n");
  expect((await json()).totals).toMatchObject({ posted: 3, fixed: 1, dismissed: 1, mergedOpen: 1 });
});

test("believes another account only when reviewerAccounts names it", async () => {
  const { github, run, cwd, json } = await setUp();
  await run({ token: github.addToken({ login: "acme-review" }) });
  expect(await json()).toMatchObject({
    totals: { pullRequests: 0 },
    warnings: [{ code: "unbelieved", message: expect.stringContaining("acme-review") }],
  });
  writeFileSync(join(cwd, ".reticle.yaml"), "reviewerAccounts: [acme-review]\n");
  expect(await json()).toMatchObject({ totals: { pullRequests: 1, posted: 1 }, warnings: [] });
});

test("counts the first release's records, and says what they lack", async () => {
  const { pull, json } = await setUp();
  const stored = (name) =>
    readFileSync(new URL(`../fixtures/stored/pull-request-${name}-v1.md`, import.meta.url), "utf8");
  pull.comment("github-actions[bot]", stored("summary"));
  pull.reply(undefined, "github-actions[bot]", stored("comment"), { path: "src/one.ts", line: 1 });
  const { totals, warnings } = await json();
  expect([totals.pullRequests, totals.posted > 0]).toEqual([1, true]);
  expect(warnings.map(({ code }) => code)).toContain("older-records");
});

test("a folder's name stays text on the page, and in the advice", async () => {
  const { pull, run, cwd, stats } = await setUp({ after: { "<img>$(x)/a.ts": `${buggy("one")}\n` } });
  await run();
  pull.react(pull.threads[0], "maintainer");
  await stats("--output", "stats.html");
  const page = readFileSync(join(cwd, "stats.html"), "utf8");
  expect(page).toContain("&#60;img&#62;");
  expect(page).not.toMatch(/<img|<script|--path/);
});

test.for(["yesterday", "2026-02-30", "30"])("--since %s is refused", async (since) => {
  const result = await runCommand(["stats", "--since", since], { cwd: scratchFolder() });
  expect(result).toMatchObject({ exitCode: 2, stderr: expect.stringContaining("30d") });
});

test("500 pull requests take a fifth of a workflow's hourly requests, and agree with a tally", async ({ annotate }) => {
  const { github, run, checkpoint, stats, json } = await setUp();
  await run();
  const { state } = github;
  const [template, [first]] = [checkpoint(), state.pulls.splice(0)];
  const [sample] = template.findings;
  Object.assign(state, { comments: [], reviewComments: [] });
  const tally = { pullRequests: 500, posted: 0, fixed: 0, dismissed: 0, open: 0, costUsd: 0 };
  for (let number = 1; number <= 500; number++) {
    const createdAt = new Date(Date.UTC(2026, 0, 1, number)).toISOString().replace(".000", "");
    state.pulls.push({ ...first, number, createdAt, updatedAt: createdAt });
    const fields = { number, createdAt, login: "github-actions[bot]" };
    const findings = Array.from({ length: number % 4 }, (_, index) => {
      const status = (["fixed", "dismissed", "open"] as const)[(number + index * index) % 3];
      const finding = { ...sample.finding, id: `f${index}`, path: `src/${index}.ts` };
      const body = encodeThreadState(finding, sample.head, []);
      const reactions = status === "dismissed" && number % 5 === 0 ? [{ login: "author", content: "-1" }] : [];
      addComment(state, state.reviewComments, { ...fields, body, reactions, path: finding.path, line: 1 });
      tally.posted++;
      tally[status]++;
      return { ...sample, finding, status: reactions.length > 0 ? "open" : status };
    });
    addComment(state, state.comments, {
      ...fields,
      body: encodeCheckpoint({ ...template, findings, costUsd: number / 4 }),
    });
    tally.costUsd += number / 4;
  }

  state.remainingRequests = 200;
  const { stdout, stderr } = await stats("--format", "json");
  await annotate(`${200 - state.remainingRequests} requests`);
  expect(JSON.parse(stdout).totals).toMatchObject(tally);
  expect(stderr).toContain("of 500");
  state.remainingRequests = Infinity;
  expect((await json("--since", "2026-01-21")).totals.pullRequests).toBe(21);
});
