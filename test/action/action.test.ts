import { execFile } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { parse } from "yaml";
import { bundle } from "../../scripts/bundle.mjs";
import { SETTING_ROWS } from "../../src/settings/settings.ts";
import { runAction } from "../../src/entry/action/run.ts";
import { writeJobSummary } from "../../src/entry/action/step.ts";
import { WORKFLOW_TEXT } from "../../src/entry/action/workflow.ts";
import { playWeek, talkingModel, WEEK_BASE, WEEK_CHANGE } from "../pull-request/week.ts";
import { bugFinder, buggy } from "../support/bug-finder.ts";
import { hideDefaultBranch } from "../support/github/unnamed-default.ts";
import { Raw } from "../support/model-server.ts";
import { code, setUpPullRequest } from "../support/pull-request.ts";
import { cleanEnvironment, scratchFolder } from "../support/repository.ts";

const ONE_BUG = { before: { "a.ts": code("a") }, after: { "a.ts": code("a", { 5: buggy("one") }) } };
const NO_KEY = { provider: "", "base-url": "", models: "" };
const readProjectFile = (path) => readFileSync(new URL(`../../${path}`, import.meta.url), "utf8");
const comment = (login, body) => ({ event: "issue_comment", payload: { comment: { body, user: { login } } } });

async function setUpAction(options) {
  const scene = await setUpPullRequest(options);

  /** What a runner gives a step. The token comes only as an input. */
  const envOf = ({ event, payload, inputs = {}, workspace = scratchFolder() }: any = {}) => {
    const { GITHUB_TOKEN, ...runner } = scene.pull.actionsEnv(event, payload);
    const { provider, baseURL, models } = scene.model.settings;
    const all = {
      "github-token": GITHUB_TOKEN,
      provider,
      "base-url": baseURL,
      models: JSON.stringify(models),
      ...inputs,
    };
    const files = {
      GITHUB_OUTPUT: join(scratchFolder(), "output"),
      GITHUB_STEP_SUMMARY: join(scratchFolder(), "summary"),
    };
    for (const file of Object.values(files)) writeFileSync(file, "");
    const variables = Object.entries(all).map(([name, value]) => [`INPUT_${name.toUpperCase()}`, value]);
    return cleanEnvironment({
      ...runner,
      ...files,
      ...Object.fromEntries(variables),
      GITHUB_WORKSPACE: workspace,
    }) as any;
  };

  const step = async (given?) => {
    const env = envOf(given);
    const [outputs, annotations]: any = [{}, []];
    const at = (level) => (message, place) => annotations.push({ level, message, ...place });
    const setOutput = (name, value) => (outputs[name] = value);
    const runner = { error: at("error"), warning: at("warning"), notice: at("notice"), info() {}, setOutput };
    const exitCode = await runAction({ env, cwd: env.GITHUB_WORKSPACE, runner });
    return { exitCode, outputs, annotations, jobSummary: readFileSync(env.GITHUB_STEP_SUMMARY, "utf8") };
  };
  return { ...scene, envOf, step, writes: () => scene.github.requests.filter(({ isWrite }) => isWrite) };
}

test("a team's week", async () => {
  const { github, pull, model, env, step } = await setUpAction({
    before: WEEK_BASE,
    after: WEEK_CHANGE,
    handlers: talkingModel(),
  });
  const tell = (event, { id, login, body, path }) =>
    step({ event, payload: { action: "created", comment: { id, body, path, user: { login } } } });
  const team = {
    comment: (login, body) => tell("issue_comment", pull.comment(login, body)),
    reply: (thread, login, body) => tell("pull_request_review_comment", pull.reply(thread, login, body)),
    push: (files) => pull.push(files) && step(),
    commitToBase: github.commitToBase,
    statuses: () => pull.statuses,
  };
  expect((await step()).exitCode).toBe(1);
  await playWeek({ pull, model, env, team });
});

describe("the bundle", () => {
  const outdir = mkdtempSync(join(tmpdir(), "reticle-action-"));
  let sources: string[];
  beforeAll(async () => {
    sources = Object.keys((await bundle({ entryPoints: { main: "src/entry/action/main.ts" }, outdir })).inputs);
  });
  afterAll(() => rmSync(outdir, { recursive: true, force: true }));

  test("holds nothing of the service, the benchmark or the command", () => {
    expect(sources).toContain("src/review/review.ts");
    expect(
      sources.filter((path) =>
        /^src\/(service|bench|cli)\/|node_modules\/(bullmq|ioredis|hono|pino|prom-client)\//.test(path),
      ),
    ).toEqual([]);
  });

  test("reviews a fork with a read-only token by annotations, and no text of others is a command in its log", async () => {
    const message = "Look:\n::error::planted\n  ::add-mask::planted ##[error]planted";
    const { github, pull, envOf } = await setUpAction({
      ...ONE_BUG,
      pull: { fork: true, title: message },
      handlers: bugFinder({ fields: () => ({ message, severity: "medium" }) }),
    });
    const token = github.addToken({ pullRequests: "read", statuses: "none" });
    const env = envOf({ inputs: { "github-token": token }, workspace: pull.checkout().root });

    const [error, log]: any = await new Promise((resolve) => {
      execFile(process.execPath, [join(outdir, "main.js")], { env }, (...result) => resolve(result));
    });

    expect(error).toBeNull();
    const commands = log.split("\n").filter((line) => /^\s*::|##\[/.test(line));
    expect(commands).toEqual([
      expect.stringMatching(/^::warning title=reticle::This run's token cannot write/),
      expect.stringMatching(/^::warning title=medium.*file=a.ts,line=5,endLine=5::.*about one/),
    ]);
    expect(log).not.toContain("##[");
    expect(log).not.toContain(token);
    expect(readFileSync(env.GITHUB_OUTPUT, "utf8")).toMatch(/^findings<<.*\r?\n1$/m);
    expect(readFileSync(env.GITHUB_STEP_SUMMARY, "utf8")).toContain("about one");
    expect(pull.comments).toEqual([]);
  });
});

test.for(["pull_request", "pull_request_target"])("%s: comments, outputs, the job summary and SARIF", async (event) => {
  const { step, commented } = await setUpAction({ ...ONE_BUG, enterprise: event === "pull_request_target" });
  const [workspace, elsewhere] = [scratchFolder(), join(scratchFolder(), "precious")];
  if (process.platform !== "win32") symlinkSync(elsewhere, join(workspace, "out.sarif"));
  const config = "modelPrices: { finder: { input: 1, output: 1 }, verifier: { input: 1, output: 1 } }";
  const inputs = { "fail-on-severity": "high", "sarif-file": "out.sarif", config };

  const first = await step({ event, inputs, workspace });
  expect(first).toMatchObject({ exitCode: 1, outputs: { status: "complete", findings: "1", skipped: "0" } });
  expect(Number(first.outputs["cost-usd"])).toBeGreaterThan(0);
  expect(first.annotations).toMatchObject([{ level: "error", message: expect.stringContaining("Gate failed") }]);
  expect(first.jobSummary).toContain("about one");
  expect(commented()).toEqual(["one"]);
  expect(existsSync(elsewhere)).toBe(false);

  expect(await step({ event, inputs, workspace })).toMatchObject({
    exitCode: 1,
    outputs: { findings: "1", "cost-usd": "0" },
  });
  expect(JSON.parse(readFileSync(join(workspace, "out.sarif"), "utf8")).runs[0].results).toHaveLength(1);
});

test("SARIF is written into new folders, but not through a folder that the checkout has made a link", async () => {
  const { step } = await setUpAction(ONE_BUG);
  const [workspace, elsewhere] = [scratchFolder(), scratchFolder()];
  symlinkSync(elsewhere, join(workspace, "linked"), "junction");
  writeFileSync(join(elsewhere, "out.sarif"), "precious");
  const writeTo = (name) => step({ inputs: { "sarif-file": name }, workspace });

  for (const name of ["linked/out.sarif", join(workspace, "linked/new/out.sarif")]) {
    expect(await writeTo(name)).toMatchObject({
      exitCode: 2,
      annotations: [{ message: expect.stringContaining("is a symlink, or lies behind one") }],
    });
  }
  expect(readFileSync(join(elsewhere, "out.sarif"), "utf8")).toBe("precious");
  expect(existsSync(join(elsewhere, "new"))).toBe(false);

  for (const name of ["new/deep/out.sarif", join(elsewhere, "asked.sarif")]) await writeTo(name);
  expect([join(workspace, "new/deep/out.sarif"), join(elsewhere, "asked.sarif")].map(existsSync)).toEqual([true, true]);
});

test("an input beats the repository's file, which beats the config input", async () => {
  const { step } = await setUpAction({
    ...ONE_BUG,
    before: { ...ONE_BUG.before, ".reticle.yaml": "failOnSeverity: high\n" },
  });

  expect((await step({ inputs: { config: "failOnSeverity: none" } })).exitCode).toBe(1);
  expect((await step({ inputs: { "fail-on-severity": "critical" } })).exitCode).toBe(0);
});

test("commands: a writer has a fork reviewed, then dismisses its finding with no key at hand", async () => {
  const { pull, step, writes, threadOf, status } = await setUpAction({ ...ONE_BUG, pull: { fork: true } });
  const inputs = { "fail-on-severity": "high" };
  for (const ignored of [
    comment("stranger", "/reticle review"),
    comment("maintainer", "What does /reticle review do?"),
  ]) {
    expect(await step(ignored)).toMatchObject({ exitCode: 0, outputs: { status: "not-reviewed" } });
  }
  expect(writes()).toEqual([]);

  expect((await step({ ...comment("maintainer", "/reticle review"), inputs })).exitCode).toBe(1);

  pull.reply(threadOf("one"), "maintainer", "/reticle dismiss by design");
  const payload = { action: "created", ...comment("maintainer", "/reticle dismiss by design").payload };
  const dismissed = await step({ event: "pull_request_review_comment", payload, inputs: { ...inputs, ...NO_KEY } });
  expect(dismissed).toMatchObject({ exitCode: 0, outputs: { findings: "0" } });
  expect(status().state).toBe("success");
});

test.for([
  ["a draft", { draft: true }, {}, 0, "draft"],
  ["a fork without a key", { fork: true }, { inputs: NO_KEY }, 0, "/reticle review"],
  [
    "a fork's `/reticle review` without a key",
    { fork: true },
    { ...comment("maintainer", "/reticle review"), inputs: NO_KEY },
    0,
    "Add the secret",
  ],
  [
    "Dependabot without a key",
    { author: "dependabot[bot]" },
    { inputs: { ...NO_KEY, provider: "openai" } },
    0,
    "Dependabot",
  ],
  [
    "a gated fork without a key",
    { fork: true },
    { inputs: { ...NO_KEY, "fail-on-severity": "high" } },
    1,
    "failOnSeverity",
  ],
  [
    "a comment on an issue",
    {},
    { event: "issue_comment", payload: { issue: { number: 9 } } },
    0,
    "not on a pull request",
  ],
  ["a closed pull request", {}, { payload: { action: "closed" } }, 0, "closed"],
])("%s is not reviewed, and the step says why", async ([, pull, given, exitCode, reason]: any) => {
  const { step, model, writes } = await setUpAction({ ...ONE_BUG, pull });

  expect(await step(given)).toMatchObject({
    exitCode,
    outputs: { status: "not-reviewed", findings: "0", skipped: "0", "cost-usd": "0" },
    annotations: [{ level: exitCode === 0 ? "notice" : "error", message: expect.stringContaining(reason) }],
    jobSummary: expect.stringContaining("Not reviewed"),
  });
  expect([...model.calls, ...writes()]).toEqual([]);
});

test("a merge queue passes, with the status that a branch rule may wait for", async () => {
  const { pull, step, status, model } = await setUpAction(ONE_BUG);
  const payload = { pull_request: null, merge_group: { head_sha: pull.head } };

  expect(await step({ event: "merge_group", payload })).toMatchObject({
    exitCode: 0,
    outputs: { status: "not-reviewed" },
  });
  expect(status().state).toBe("success");
  expect(model.calls).toEqual([]);
});

test.for([
  ["an outage", { status: 502 }, 2, "error", "commit status could not be written"],
  ["a rate limit", { status: 403, headers: { "retry-after": "3600" } }, 2, "error", "try again in 60 minutes"],
  ["a missing permission", { status: 403 }, 0, "warning", "statuses: write"],
])("a merge queue whose status meets %s says so", async ([, fault, exitCode, level, text]: any) => {
  const { github, pull, step } = await setUpAction(ONE_BUG);
  github.inject({ at: /statuses/, times: Infinity, ...fault });

  const result = await step({ event: "merge_group", payload: { merge_group: { head_sha: pull.head } } });

  expect(result.exitCode).toBe(exitCode);
  expect(result.annotations[0]).toMatchObject({ level, message: expect.stringContaining(text) });
});

test("a rate limit on a fork's review does not pass for its read-only token", async () => {
  const { github, step } = await setUpAction({ ...ONE_BUG, pull: { fork: true } });
  github.inject({ at: ({ isWrite }) => isWrite, times: Infinity, status: 403, headers: { "retry-after": "3600" } });

  const { exitCode, annotations } = await step({ event: "pull_request_target" });

  expect(exitCode).toBe(3);
  expect(JSON.stringify(annotations)).toContain("try again in 60 minutes");
  expect(JSON.stringify(annotations)).not.toMatch(/permission|cannot write/);
});

test.for([
  ["no key", NO_KEY, "secrets.ANTHROPIC"],
  ["a bad input", { "max-findings": "lots" }, "max-findings"],
])("%s fails the step with the cure, on the pull request too", async ([, inputs, cure]: any) => {
  const { step, summary, status } = await setUpAction(ONE_BUG);

  const { exitCode, outputs, annotations } = await step({ inputs });

  expect({ exitCode, outputs }).toEqual({ exitCode: 2, outputs: { status: "incomplete" } });
  expect(annotations[0].message).toContain(cure);
  expect(summary()).toContain(cure);
  expect(status().state).toBe("error");
});

test("a token that cannot write fails the step, when the pull request is no fork's", async () => {
  const { github, step } = await setUpAction(ONE_BUG);

  const { exitCode, annotations } = await step({
    inputs: { "github-token": github.addToken({ pullRequests: "read" }) },
  });

  expect(exitCode).toBe(3);
  expect(annotations).toContainEqual(expect.objectContaining({ message: expect.stringContaining("needs permission") }));
  expect(annotations).toContainEqual(expect.objectContaining({ file: "a.ts", startLine: 5 }));
});

test("with fail-on-incomplete off an outage passes, and everything still says so", async () => {
  const { step, summary, status } = await setUpAction({ ...ONE_BUG, handlers: { find: new Raw({ status: 400 }) } });

  const result = await step({ inputs: { "fail-on-incomplete": "false" } });

  expect(result).toMatchObject({ exitCode: 0, outputs: { status: "incomplete" } });
  for (const text of [result.jobSummary, summary(), status().description]) expect(text).toContain("Incomplete review");
});

test("in the workflow, pushes wait for each other, and no comment takes the place of a waiting run", () => {
  const groupOf = (event) => {
    const valueOf = (path) => path.split(".").reduce((object, key) => object?.[key], { github: { event } });
    const evaluate = (_, text) => text.split(" || ").map(valueOf).find(Boolean) ?? "";
    return parse(WORKFLOW_TEXT).jobs.review.concurrency.group.replace(/\$\{\{ (.*?) \}\}/g, evaluate);
  };
  const pull_request = { number: 7 };
  const others = [
    { pull_request: { number: 8 } },
    { issue: pull_request, comment: { id: 1 } },
    { issue: pull_request, comment: { id: 2 } },
    { pull_request, comment: { id: 3 } },
  ];

  expect(groupOf({ pull_request, after: "a" })).toBe(groupOf({ pull_request, after: "b" }));
  expect(new Set([{ pull_request }, ...others].map(groupOf)).size).toBe(5);
});

test("a dismissal does not fail for a push whose own run has yet to end", async () => {
  const { github, pull, step, threadOf, summary } = await setUpAction(ONE_BUG);
  await step();
  pull.push({ "b.ts": "other();\n" });
  pull.reply(threadOf("one"), "maintainer", "/reticle dismiss by design");
  const dismissal = comment("maintainer", "/reticle dismiss by design");

  expect(await step(dismissal)).toMatchObject({ exitCode: 0, outputs: { status: "incomplete", findings: "0" } });
  expect(summary()).toContain("has not been reviewed");
  expect(pull.statuses).toEqual([]);

  github.inject({ at: /PATCH/, times: Infinity });
  pull.comment("maintainer", "/reticle pause");
  expect((await step(dismissal)).exitCode).toBe(3);
});

test("a job summary is cut to GitHub's limit, and says so", async () => {
  const path = join(scratchFolder(), "summary");
  await writeJobSummary({ env: { GITHUB_STEP_SUMMARY: path } } as any, "é, and more\n".repeat(100_000));

  const written = readFileSync(path);
  expect(written.length).toBeLessThanOrEqual(1024 * 1024);
  expect(written.toString()).toMatch(/^\*\*The end .* left out[^]*é, and more\n$/);
});

test("action.yml and the manual have every input and output, and only the token has a default", () => {
  const { inputs, outputs } = parse(readProjectFile("action.yml"));
  const manual = readProjectFile("docs/github-action.md");
  const others = ["github-token", "sarif-file", "config", "reproduce", "allow-untrusted-checkout"];

  expect(Object.keys(inputs).sort()).toEqual(
    [...SETTING_ROWS.flatMap(({ name, input }) => (input ? name : [])), ...others].sort(),
  );
  expect(Object.keys(inputs).filter((name) => "default" in inputs[name])).toEqual(["github-token"]);
  for (const name of Object.keys({ ...inputs, ...outputs })) expect(manual).toContain(`\`${name}\``);
  expect(manual).toContain(WORKFLOW_TEXT);
});

test("the event names the default branch where the API does not, so a stacked base sets no rules", async () => {
  const { github, pull, step } = await setUpAction(ONE_BUG);
  github.repository.branches.stack = github.repository.branches.main;
  github.commitToBase({ ".reticle.yaml": 'pathFilters: ["!a.ts"]\n' }, "stack");
  pull.update({ base: "stack" });
  hideDefaultBranch(github, pull, "stack");

  expect(await step()).toMatchObject({ outputs: { findings: "1" }, annotations: [] });
});

test.for([
  ["a fork", { fork: true }, 401, "not-reviewed"],
  ["Dependabot", { author: "dependabot[bot]" }, 401, "not-reviewed"],
  ["a fork", { fork: true }, 400, "incomplete"],
  ["a branch", {}, 401, "incomplete"],
])("%s (%j) whose keyless endpoint answers %i is %s", async ([, pull, answer, status]: any) => {
  const { step, writes } = await setUpAction({ ...ONE_BUG, pull, handlers: { find: new Raw({ status: answer }) } });
  const isPassedOver = status === "not-reviewed";

  const result = await step();

  expect(result).toMatchObject({ exitCode: isPassedOver ? 0 : 3, outputs: { status } });
  expect(result.jobSummary.includes("GitHub gives no secrets")).toBe(isPassedOver);
  expect(writes().length === 0).toBe(isPassedOver);
});

test("only the input asks for tests, and without a command that is refused before any model call", async () => {
  const { step, model } = await setUpAction(ONE_BUG);
  for (const [reproduce, cause] of [
    ["true", /needs reproduce\.command/],
    ["yes", /must be true or false/],
  ] as const) {
    expect(await step({ inputs: { reproduce } })).toMatchObject({
      exitCode: 2,
      annotations: [{ message: expect.stringMatching(cause) }],
    });
  }
  expect(model.calls).toEqual([]);
});
