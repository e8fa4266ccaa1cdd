import { cpSync, existsSync, readdirSync, readFileSync, utimesSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { review } from "../../src/index.ts";
import { replyTo } from "../support/agent.ts";
import { bugFinder, buggy, bugNamedIn } from "../support/bug-finder.ts";
import { runCommand } from "../support/command.ts";
import { CONFIRMED, found, NO_FINDINGS } from "../support/model-server.ts";
import { code, setUpPullRequest } from "../support/pull-request.ts";
import { createRepository, scratchFolder } from "../support/repository.ts";

const TOKEN = ["ghp", "Zq8xW3mK7vB2nR5tY9cL4dF6gH1jP0sA3eUi"].join("_");
const BUGS = { "a.ts": code("a", { 5: buggy("medium_one") }), "b.ts": code("b", { 5: buggy("two") }) };
const answer = (tasks, handlers?) =>
  tasks.forEach((task) => writeFileSync(task.reply, JSON.stringify(replyTo(task, handlers))));
const names = (report) => report.findings.map(({ title }) => bugNamedIn(title)).sort();

function agentIn(cwd, env, ...flags) {
  const run = async (...more) => {
    const args = ["review", "--provider", "agent", "--format", "json", ...flags, ...more];
    const { stdout, exitCode } = await runCommand(args, { cwd, env });
    return { ...JSON.parse(stdout), exitCode };
  };
  const finish = async (handlers?, afterEach = () => {}) => {
    const rounds: string[] = [];
    for (let report = await run(); ; report = await run()) {
      if (report.exitCode !== 4 || rounds.length > 6) return { ...report, rounds };
      afterEach();
      rounds.push(report.tasks.map(({ kind }) => kind).join(" "));
      answer(report.tasks, handlers);
    }
  };
  return { run, finish };
}

function setUp(after: object = BUGS, ...flags) {
  const repository = createRepository({ "a.ts": code("a"), "b.ts": code("b"), "c.ts": code("c") });
  repository.write(after);
  return { ...repository, ...agentIn(repository.root, repository.env, ...flags) };
}

test("a review takes five rounds when the finder and the verifier ask for code for as long as they may", async () => {
  const { finish, git, root } = setUp(BUGS, "--packing", "per-file", "--fail-on-severity", "high", "--no-cache");
  const status = git("status", "--porcelain");
  const lookups = [{ kind: "read", query: "c.ts" }];
  const orAsk = (handler, asking) => (call) => (call.user.includes("No more code") ? handler(call) : asking);
  const report = await finish(
    {
      find: orAsk((call) => bugFinder().find(call), { ...NO_FINDINGS, lookups }),
      verify: orAsk(() => CONFIRMED, { lookups }),
    },
    () => {
      expect(git("status", "--porcelain")).toBe(status);
      expect(existsSync(join(root, ".git/reticle"))).toBe(false);
    },
  );
  expect(report.rounds).toEqual(["find find", "find find", "verify verify", "verify verify", "rank"]);
  expect(report).toMatchObject({ exitCode: 1, status: "complete", models: { provider: "agent" }, usage: { calls: 0 } });
  expect(names(report)).toEqual(["medium_one", "two"]);
  expect(report.files.map(({ path }) => path)).toEqual(["a.ts", "b.ts"]);
});

test("context is kept from round to round, made again if damaged, and removed at the end", async () => {
  const { run, finish } = setUp();
  const { tasks } = await run();
  const folder = dirname(tasks[0].request);
  const kept = () => readdirSync(folder).filter((name) => name.endsWith(".kept"));
  const file = join(folder, kept()[0]);

  writeFileSync(file, JSON.stringify({ value: "what the last round built" }));
  expect(readFileSync((await run()).tasks[0].request, "utf8")).toContain("what the last round built");
  writeFileSync(file, "{");
  expect((await run()).tasks).toEqual(tasks);

  expect(names(await finish())).toEqual(["medium_one", "two"]);
  expect(kept()).toEqual([]);
});

test("while tasks wait no format looks clean, and a report in the project does not void them", async () => {
  const { run, root, env } = setUp({ ...BUGS, ".reticle.yaml": "failOnIncomplete: false\nmaxCostUsd: 0.01\n" });
  const outside = join(scratchFolder(), "report.json");
  const first = await run("--output", outside);
  expect(first).toMatchObject({ exitCode: 4, status: "incomplete", gate: { exitCode: 4 } });
  expect(JSON.parse(readFileSync(outside, "utf8")).tasks).toEqual(first.tasks);
  await run("--output", "report.json");

  const { stdout, exitCode } = await runCommand(["review", "--provider", "agent", "--format", "codequality"], {
    cwd: root,
    env,
  });
  expect([exitCode, stdout]).toEqual([4, expect.stringContaining(first.tasks[0].reply)]);
  expect((await review({ cwd: root, env, settings: { provider: "agent" } })).tasks).toEqual(first.tasks);
  const text = readFileSync(first.tasks[0].request, "utf8");
  for (const part of [first.tasks[0].reply, "# How to look", buggy("two"), '"required":["summary"'])
    expect(text).toContain(part);
});

test("a bad reply comes back with its problem until it is mended, and a fenced one in UTF-16 is read", async () => {
  const { run } = setUp();
  const [task] = (await run()).tasks;
  const unrated = JSON.stringify(found({ path: "b.ts", quote: buggy("two"), severity: undefined }));
  for (const [reply, problem] of [
    ["", "empty"],
    ['{"findings": [', "never closed"],
    ["Looks fine.", "no JSON"],
    [unrated, "severity"],
  ]) {
    writeFileSync(task.reply, reply);
    expect((await run()).tasks).toEqual([{ ...task, problem: expect.stringContaining(problem) }]);
    expect(readFileSync(task.request, "utf8").split("# Instructions")[0]).toContain(problem);
  }
  writeFileSync(task.reply, `\ufeff\`\`\`json\r\n${JSON.stringify(replyTo(task))}\r\n\`\`\`\r\n`, "utf16le");
  expect((await run()).tasks.map(({ kind }) => kind)).toEqual(["verify", "verify"]);
});

test("an edit voids even the replies whose prompt it leaves alone, and old files are removed", async () => {
  const { run, finish, write } = setUp(BUGS, "--packing", "per-file");
  const { tasks } = await run();
  answer(tasks, { find: NO_FINDINGS });
  write({ "b.ts": code("b", { 5: buggy("three") }) });
  utimesSync(tasks[0].reply, 0, 0);
  expect((await run()).tasks).toHaveLength(2);
  expect(existsSync(tasks[0].reply)).toBe(false);

  const report = await finish();
  expect(names(report)).toEqual(["medium_one", "three"]);
  expect(readdirSync(dirname(tasks[0].reply)).filter((name) => name !== ".gitignore")).toHaveLength(5);
});

test("a dismissal by command can be recorded as the agent's", async () => {
  const { finish, root: cwd, env } = setUp();
  const [{ id }] = (await finish()).findings;
  const { stdout } = await runCommand(["dismiss", id, "Intended.", "--agent"], { cwd, env });
  expect(stdout).toContain("by an agent: Intended.");
});

test("secrets are masked in tasks and in replies", async () => {
  const { run, finish } = setUp({ "a.ts": code("a", { 5: buggy("one"), 6: `const token = "${TOKEN}";` }) });
  const [task] = (await run()).tasks;
  expect(readFileSync(task.request, "utf8")).not.toContain(TOKEN);
  answer([task], { find: { ...replyTo(task), summary: `It adds ${TOKEN}.` } });
  const report = await finish();
  expect(report.summary).toContain("It adds");
  expect(JSON.stringify(report) + readFileSync(task.reply, "utf8")).not.toContain(TOKEN);
});

test("outside a repository a finished review is replayed, unless --no-cache; replies that came with a copy never count", async () => {
  const { git, env } = setUp();
  const [folder, diff] = [scratchFolder(), join(scratchFolder(), "change.diff")];
  writeFileSync(diff, `${git("diff")}\n`);
  const { run, finish } = agentIn(folder, env, "--diff", diff);
  expect(await finish({ find: NO_FINDINGS })).toMatchObject({ exitCode: 0, rounds: ["find"] });
  expect((await run()).exitCode).toBe(0);
  const { stdout } = await runCommand(["review", "--provider", "agent", "--diff", diff], { cwd: folder, env });
  expect(stdout).toMatch(/the calling agent.*the caller answered/);

  const clone = createRepository();
  cpSync(folder, clone.root, { recursive: true, preserveTimestamps: true });
  clone.git("add", "--force", ".");
  expect((await agentIn(clone.root, env, "--diff", diff).run()).exitCode).toBe(4);
  expect((await run("--no-cache")).exitCode).toBe(4);
});

test.each([{ ".reticle-tasks": { linkTo: "." } }, { ".reticle-tasks/.gitignore": "!*\n" }])(
  "%j is refused",
  async (files) => {
    const { error } = await setUp({ ...BUGS, ...files }).run();
    expect(error).toEqual({ code: "storage", message: expect.stringContaining("Remove it") });
  },
);

test("nothing is posted on a pull request until the last task is answered", async () => {
  const { github, pull, env, commented } = await setUpPullRequest({ after: { "b.ts": BUGS["b.ts"] } });
  const { finish } = agentIn(scratchFolder(), { ...env, GITHUB_TOKEN: github.token }, "--pr", pull.url, "--post");
  const report = await finish({}, () => expect(github.requests.filter(({ isWrite }) => isWrite)).toEqual([]));
  expect([report.rounds, commented()]).toEqual([["find", "verify"], ["two"]]);
});

test("a run without a caller, as in the Action and the service, is refused with the cure", async () => {
  const { run } = await setUpPullRequest({ after: BUGS, settings: { provider: "agent", baseURL: undefined } });
  expect((await run()).error).toMatchObject({
    code: "settings",
    message: expect.stringContaining("Name another provider"),
  });
});
