import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { buggy } from "../support/bug-finder.ts";
import { runCommand } from "../support/command.ts";
import { code, setUpPullRequest } from "../support/pull-request.ts";
import { namesOf, setUpBranch } from "./support.ts";

const BOTH = { "a.js": code("a", { 5: buggy("one") }), "b.js": code("b", { 5: buggy("two") }) };
const idOf = ({ findings }, name) => findings.find(({ title }) => title.endsWith(name)).id;

test.for(["pretty", "md"])("the %s report says what became of the findings, with short ids", async (format) => {
  const { review, write, startReview } = await setUpBranch({ ...BOTH, "c.js": buggy("three") });
  const { report } = await review();
  write({ "b.js": code("b"), "c.js": "safe();\n", "d.js": buggy("four") });
  const { stdout, exitCode } = await startReview("--format", format).result;
  expect([exitCode, stdout]).toEqual([1, expect.stringContaining("2 fixed, 1 still open, 1 new.")]);
  for (const { id } of report.findings) expect(stdout).toContain(id.slice(0, 8));
});

test("findings lists in every format, and calls no model", async () => {
  const { review, reticle, model, startReview } = await setUpBranch(BOTH);
  expect(await reticle("findings", "--format", "unix")).toEqual({ stdout: "", stderr: "", exitCode: 0 });
  await review();
  const calls = model.calls.length;
  const as = async (format) => (await reticle("findings", "--format", format)).stdout;
  const unix = "a.js:5: high: Null dereference about one\nb.js:5: high: Null dereference about two\n";
  expect(await as("unix")).toBe(unix);
  for (const format of ["pretty", "md"]) expect(await as(format)).toMatch(/about one[^]*about two/);
  expect(JSON.parse(await as("sarif")).runs[0].results).toHaveLength(2);
  expect(JSON.parse(await as("codequality"))).toHaveLength(2);
  expect(model.calls).toHaveLength(calls);
  expect((await startReview("--format", "unix").result).stdout).toBe(unix);
});

test("dismiss records who and why, holds against a rewording, and can be undone", async () => {
  const { review, reticle, list } = await setUpBranch({ "a.js": BOTH["a.js"] });
  const id = idOf((await review()).report, "one");
  const refusal = (text) => ({ exitCode: 2, stderr: expect.stringContaining(text) });
  expect(await reticle("dismiss", id)).toMatchObject(refusal("needs a reason"));
  expect(await reticle("dismiss", "zzzz", "Why")).toMatchObject(refusal("reticle findings"));
  expect(await reticle("dismiss", id, "--undo")).toMatchObject(refusal("not dismissed"));

  expect((await reticle("dismiss", id.slice(0, 4), "Guests", "never get here.")).exitCode).toBe(0);
  expect(await list()).toMatchObject({ findings: [], closed: [{ id, by: "Test", reason: "Guests never get here." }] });
  expect(await review()).toMatchObject({ open: [], exitCode: 0 });
  await reticle("dismiss", "--undo", id);
  expect(await review()).toMatchObject({ open: ["one"], exitCode: 1 });
});

test("a review that is killed at any step loses no finding and no dismissal", { timeout: 120_000 }, async () => {
  const { review, reticle, list, write, model, startReview } = await setUpBranch(BOTH);
  await reticle("dismiss", idOf((await review()).report, "two"), "Intended.");
  const handlers: any = { ...model.handlers, rank: { ranking: [] } };
  // The last call is the ranking, so the later kills fall around the write.
  const steps: any[] = [["find"], ["recheck"], ["verify"], ...[0, 5, 15, 40, 100].map((ms) => ["rank", ms])];

  for (const [round, [kind, delayMs]] of steps.entries()) {
    write({ "a.js": code("a", { 5: buggy("one"), 6: `edit(${round});` }), [`new${round}.js`]: buggy(`low_${round}`) });
    const { child, result } = startReview();
    let wasReached = false;
    const answer = async (call) => {
      wasReached = true;
      if (delayMs === undefined) await (child.kill("SIGKILL"), result);
      else void sleep(delayMs).then(() => child.kill("SIGKILL"));
      return kind === "rank" ? handlers.rank : handlers[kind](call);
    };
    Object.assign(model.handlers, handlers, { [kind]: answer });
    await result;
    const after = await list();
    expect([wasReached, after.warnings, after.closed]).toMatchObject([true, [], [{ reason: "Intended." }]]);
    expect(namesOf(after.findings)).toContain("one");
  }
  Object.assign(model.handlers, handlers);
  expect((await review()).open).toHaveLength(steps.length + 1);
});

test.for([
  ["cut short", (text) => text.slice(0, 200)],
  ["emptied", () => ""],
  ["of another form", () => '{"version":1,"state":{"findings":7}}'],
])("a memory file that is %s is reported and set aside", async ([, damage]: any) => {
  const { review, memoryFile, folder, startReview, remembered } = await setUpBranch(BOTH);
  await review();
  const damaged = damage(readFileSync(memoryFile(), "utf8"));
  writeFileSync(memoryFile(), damaged);
  const { stderr } = await startReview("--format", "unix").result;
  const aside = join(
    folder,
    readdirSync(folder).find((name) => name.includes("damaged"))!,
  );
  expect([stderr, readFileSync(aside, "utf8")]).toEqual([expect.stringContaining(aside), damaged]);
  expect(await remembered()).toEqual(["one", "two"]);
});

test("the first review after damage is incomplete, whoever saw the damage first", async () => {
  const { review, plan, memoryFile, blind, remembered } = await setUpBranch(BOTH);
  await review();
  writeFileSync(memoryFile(), "{");
  blind();
  await Promise.all([plan(), remembered()]);
  const { report, exitCode } = await review();
  expect([exitCode, report.status, report.warnings.map(({ code }) => code)]).toEqual([
    3,
    "incomplete",
    ["state-damaged"],
  ]);
  expect((await review()).exitCode).toBe(0);
});

test("while the git folder cannot hold the memory, the cache folder does", async () => {
  const { root, write, review, blind } = await setUpBranch({ ...BOTH });
  write({ ".git/reticle": "in the way" });
  await review();
  blind();
  expect(await review()).toMatchObject({ exitCode: 1, open: ["one", "two"] });
  rmSync(join(root, ".git/reticle"));
  expect(await review()).toMatchObject({ exitCode: 1, open: ["one", "two"] });
});

test("with nowhere to keep the memory, a review says so and passes no gate", async () => {
  const { root, env, write, review, blind } = await setUpBranch({ ...BOTH });
  write({ ".git/reticle": "in the way" });
  blind();
  const { report, exitCode } = await review({ env: { ...env, XDG_CACHE_HOME: join(root, ".git/reticle") } });
  expect([exitCode, report.warnings.map(({ code }) => code)]).toEqual([3, ["not-remembered"]]);
});

test("with no key, the report says once what was done, and names the agent first", async () => {
  const { reticle } = await setUpBranch(BOTH);
  const { stdout, stderr } = await reticle("review", "--format", "pretty");
  expect([stderr, stdout.match(/built-in checks/g)?.length]).toEqual(["", 1]);
  expect(stdout).toMatch(/init --agent[^]*ANTHROPIC_API_KEY[^]*--provider embedded/);
});

/** Reviewed by `poster`, or by the CI account, with one finding dismissed. `reticle` runs in a colleague's clone. */
async function setUpColleague(poster?, before = {}) {
  const { github, pull, run, model, env } = await setUpPullRequest({ before, after: BOTH });
  const { review } = await run(poster && { token: github.addToken({ login: poster }) });
  pull.comment("maintainer", `/reticle dismiss ${idOf(review, "two")} Intended.`);
  const clone = pull.checkout("full");
  clone.git("switch", "--quiet", "--create", `change-${pull.target.number}`);
  clone.git("config", "remote.origin.url", `${github.url}.git`);
  const own = { ...env, GITHUB_TOKEN: github.addToken({ login: "maintainer" }) };
  model.calls.length = 0;
  const here = { cwd: clone.root, env: own };
  return { pull, model, here, reticle: (...args) => runCommand([...args, "--format", "json"], here) };
}

test("a colleague sees the findings of this branch's pull request, and pays for no new review", async () => {
  const { pull, model, reticle } = await setUpColleague();
  for (const args of [
    ["findings", "--pr"],
    ["review", "--pr", pull.url, ...model.flags],
  ]) {
    const { findings, closed } = JSON.parse((await reticle(...args)).stdout);
    expect([namesOf(findings), closed]).toMatchObject([["one"], [{ by: "maintainer", reason: "Intended." }]]);
  }
  expect(model.calls).toEqual([]);
});

test("another account's records are named, and believed only if reviewerAccounts lists it", async () => {
  const stranger = await setUpColleague("acme-review");
  const unbelieved = expect.objectContaining({ code: "unbelieved", message: expect.stringContaining("acme-review") });
  const list = JSON.parse((await stranger.reticle("findings", "--pr")).stdout);
  expect([list.findings, list.warnings]).toEqual([[], [unbelieved]]);
  expect(list.warnings[0].message).toContain("on the default branch");
  const review = await stranger.reticle("review", "--pr", stranger.pull.url, ...stranger.model.flags);
  expect(JSON.parse(review.stdout).warnings).toContainEqual(unbelieved);
  stranger.pull.merge();
  expect((await runCommand(["learn", "--from-forge"], stranger.here)).stderr).toContain("(acme-review) were ignored");

  const settings =
    "reviewerAccounts: [acme-review]\nprovider: openai-compatible\nbaseURL: https://llm.example.com/v1\n";
  const listed = await setUpColleague("acme-review", { ".reticle.yaml": settings });
  const { findings, warnings } = JSON.parse((await listed.reticle("findings", "--pr")).stdout);
  expect([namesOf(findings), warnings]).toEqual([["one"], []]);
});
