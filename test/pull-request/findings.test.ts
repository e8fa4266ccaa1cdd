import { describe, expect, test } from "vitest";
import { readForgeLearnings } from "../../src/entry/run/forge-learnings.ts";
import { bugFinder, buggy } from "../support/bug-finder.ts";
import { CONFIRMED, NO_FINDINGS, Raw, REFUTED } from "../support/model-server.ts";
import { code, setUpPullRequest } from "../support/pull-request.ts";
import { scratchFolder } from "../support/repository.ts";

const withBugs = (lines) => ({ "a.ts": code("a", lines) });
const ONE_BUG = { before: withBugs({}), after: withBugs({ 5: buggy("one") }), settings: { failOnSeverity: "high" } };
const UNGATED = { ...ONE_BUG, settings: { failOnSeverity: "critical" } };
const kindsOf = ({ calls }) => calls.map(({ kind }) => kind);

describe("a standing finding", () => {
  test("outlives an unrelated edit unasked, and a push with nothing to review", async () => {
    const { pull, run, status } = await setUpPullRequest(ONE_BUG);
    await run();
    pull.push(withBugs({ 5: buggy("one"), 25: "other();" }));
    expect(kindsOf(await run())).toEqual(["find"]);

    pull.push({ "package-lock.json": "{}\n" });
    expect(await run()).toMatchObject({ calls: [], standing: ["one"], exitCode: 1 });
    expect(status().state).toBe("failure");
    expect(pull.reviews).toHaveLength(1);
  });

  test.for([
    ["a guard is put just above it", withBugs({ 4: "guard();", 5: buggy("one") }), {}],
    ["its evidence changes in another file", { "caller.ts": code("c", { 9: "call(checked);" }) }, {}],
    [
      "someone asks for a review after a push far from it",
      { "far.ts": "far();\n" },
      { trigger: { kind: "request", by: "author" } },
    ],
  ])("is checked again when %s, and marked if the token cannot resolve", async ([, push, options]: any) => {
    const evidence = [{ path: "caller.ts", startLine: 9, endLine: 9, quote: "call(null);" }];
    const { pull, run, threadOf } = await setUpPullRequest({
      ...ONE_BUG,
      before: { ...ONE_BUG.before, "caller.ts": code("c", { 9: "call(null);" }) },
      handlers: { ...bugFinder({ fields: () => ({ evidence }) }), recheck: REFUTED },
    });
    await run();
    pull.push(push);

    expect(await run(options)).toMatchObject({ standing: [], exitCode: 0 });
    expect(threadOf("one").body).toContain("**Fixed**");
    expect(threadOf("one").resolvedBy).toBeUndefined();
  });

  test.for([
    ["a push deletes its file", "a.ts", "push"],
    ["a push deletes the new file that it is in", "new.ts", "push"],
    ["a force-push leaves out the new file that it is in", "new.ts", "forcePush"],
  ])("is fixed without a verdict when %s", async ([, path, push]) => {
    const { pull, run, threadOf } = await setUpPullRequest({
      ...ONE_BUG,
      after: { [path]: code("a", { 5: buggy("one") }), "other.ts": "other();\n" },
      // A verifier that is shown no code cannot tell, and the finding would stand.
      handlers: { recheck: CONFIRMED },
    });
    await run();
    pull[push]({ [path]: null });

    const result = await run();

    expect(result).toMatchObject({ status: "complete", standing: [], exitCode: 0 });
    expect(kindsOf(result)).not.toContain("recheck");
    expect(threadOf("one").body).toContain("**Fixed**");
  });

  test("stands when its check gives no verdict, and is checked by the next run", async () => {
    const { pull, run, model } = await setUpPullRequest({
      ...ONE_BUG,
      handlers: { recheck: new Raw({ status: 400 }) },
    });
    await run();
    pull.push(withBugs({ 5: "safe();" }));
    expect(await run()).toMatchObject({ status: "incomplete", standing: ["one"], exitCode: 1 });

    Object.assign(model.handlers, bugFinder());
    const next = await run();
    expect(kindsOf(next)).toEqual(["recheck"]);
    expect(next).toMatchObject({ status: "complete", standing: [] });
  });

  test("stands when its check passes the deadline", async () => {
    const { pull, run } = await setUpPullRequest({ ...ONE_BUG, handlers: { recheck: () => new Promise(() => {}) } });
    await run();
    pull.push(withBugs({ 5: "safe();" }));

    expect(await run({ settings: { deadlineMinutes: 0.002 } })).toMatchObject({
      status: "incomplete",
      standing: ["one"],
    });
  });

  test.for([
    [
      "is edited and moved by a force-push",
      (pull) => pull.forcePush(withBugs({ 25: `await ${buggy("one")}` })),
      "a.ts:25",
    ],
    ["is moved to another file", (pull) => pull.push({ ...withBugs({}), "b.ts": `\n${buggy("one")}\n` }), "b.ts:2"],
    ["outlives its file", (pull) => pull.push({ "a.ts": null, "b.ts": `\n${buggy("one")}\n` }), "b.ts:2"],
    ["is renamed by a force-push", (pull) => pull.forcePush({ "a.ts": null, "z.ts": ONE_BUG.after["a.ts"] }), "z.ts:5"],
  ])("gets no second comment when it %s", async ([, change, place]: any) => {
    const { pull, run, commented } = await setUpPullRequest(ONE_BUG);
    await run();
    change(pull);

    const { review } = await run();

    expect(review.findings.map(({ path, startLine }) => `${path}:${startLine}`)).toEqual([place]);
    expect(commented()).toEqual(["one"]);
  });

  test("on a short line of a new file gets no second comment when the file is renamed and its history rewritten", async () => {
    const text = code("n", { 5: 'bug("one");' });
    const { pull, run, commented } = await setUpPullRequest({ after: { "new.ts": text } });
    await run();
    pull.forcePush({ "new.ts": null, "newer.ts": `// Moved\n${text}` });

    expect((await run()).review.findings).toMatchObject([{ path: "newer.ts", startLine: 6, state: "standing" }]);
    expect(commented()).toEqual(["one"]);
  });

  test("gets none either when someone deletes or edits the first", async () => {
    const { pull, run, commented, threadOf } = await setUpPullRequest({
      ...ONE_BUG,
      after: withBugs({ 5: buggy("one"), 20: buggy("two") }),
    });
    await run();
    pull.remove(threadOf("one"));
    pull.edit(threadOf("two"), "author", threadOf("two").body.replace("\n", "\n<!-- reticle:fixed -->\n"));
    pull.forcePush();

    expect((await run()).standing).toEqual(["one", "two"]);
    expect(commented()).toEqual(["two"]);
  });

  test("does not hide another bug on its line", async () => {
    const { pull, run, commented } = await setUpPullRequest(ONE_BUG);
    await run();
    pull.push(withBugs({ 5: buggy("one", "two") }));
    await run();

    expect((await run()).standing).toEqual(["one", "two"]);
    expect(commented()).toEqual(["one", "two"]);
  });

  test("that was fixed and comes back is a new finding", async () => {
    const { pull, run, commented } = await setUpPullRequest({ ...ONE_BUG, handlers: bugFinder({ reword: false }) });
    const [first] = (await run()).review.findings;
    pull.push(withBugs({ 5: "safe();" }));
    await run();
    pull.push(ONE_BUG.after);
    await run();

    const { findings } = (await run()).review;
    expect(findings).toHaveLength(1);
    expect(findings[0].id).not.toBe(first.id);
    expect(commented()).toEqual(["one", "one"]);
  });

  test("of a built-in check is settled by the check, and its secret is stored nowhere", async () => {
    const secret = `ghp_${"aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0hL3nR6"}`;
    const leak = `const token = "${secret}";`;
    const { pull, run, checkpoint } = await setUpPullRequest({ ...ONE_BUG, after: withBugs({ 5: leak }) });
    await run();
    pull.push({ "a.ts": `// Moved\n${code("a", { 5: leak })}` });
    expect((await run()).review.findings).toMatchObject([{ origin: "check", state: "standing", startLine: 6 }]);
    expect(JSON.stringify([checkpoint(), pull.comments, pull.threads])).not.toContain(secret);

    pull.forcePush(withBugs({ 5: "const token = env.TOKEN;" }));
    const fixed = await run();
    expect(fixed.standing).toEqual([]);
    expect(kindsOf(fixed)).toEqual(["find"]);
  });
});

describe("a latent finding whose harm a later review shows", () => {
  async function setUpLatent(settings = {}) {
    const verify = (call) => bugFinder().verify(call);
    const scene = await setUpPullRequest({
      ...ONE_BUG,
      settings: { ...ONE_BUG.settings, ...settings },
      handlers: { verify: (call) => ({ ...verify(call), impactConfirmed: false }) },
    });
    const first = await scene.run();
    expect(first).toMatchObject({ exitCode: 0, review: { findings: [{ proof: "latent", severity: "low" }] } });
    scene.model.handlers.verify = verify;
    scene.pull.push(withBugs({ 5: `await ${buggy("one")}` }));
    return { ...scene, id: first.review.findings[0].id };
  }

  test("is raised under its id and in its one comment, and fails the gate from then on", async () => {
    const { pull, run, model, id, commented, threadOf, summaries, status } = await setUpLatent();
    const raised = { exitCode: 1, review: { findings: [{ id, proof: "confirmed", severity: "high" }], dropped: [] } };

    expect(await run()).toMatchObject(raised);
    expect(status().state).toBe("failure");
    expect(threadOf("one").body).not.toMatch(/latent/i);
    expect((await run()).writes).toEqual(["POST statuses"]);

    pull.remove(summaries()[0]);
    model.handlers.find = NO_FINDINGS;
    expect(await run()).toMatchObject(raised);
    expect(commented()).toEqual(["one"]);
  });

  test("is not lowered again by a run that overlaps", async () => {
    const { github, run, checkpoint } = await setUpLatent();
    const { reached, release } = github.inject({ at: /GET .*\/pulls\/comments$/, kind: "hold" });
    const slow = run({ verify: false });
    await reached;
    await run();
    release();

    expect((await slow).exitCode).toBe(1);
    expect(checkpoint().findings).toMatchObject([{ finding: { proof: "confirmed" } }]);
  });

  test("gets the comment that it was too slight for", async () => {
    const { run, commented } = await setUpLatent({ minSeverityToComment: "medium" });
    expect(commented()).toEqual([]);
    await run();
    expect(commented()).toEqual(["one"]);
  });

  test("is not covered by the dismissal of the latent one", async () => {
    const { pull, run, threadOf, commented } = await setUpLatent();
    pull.react(threadOf("one"), "maintainer");
    expect(await run()).toMatchObject({ standing: ["one"], exitCode: 1 });
    pull.forcePush();
    expect(await run()).toMatchObject({ standing: ["one"], exitCode: 1 });
    expect(commented()).toEqual(["one", "one"]);
  });
});

describe("the cap", () => {
  const spread = (names) => ({
    "a.ts": code("a", Object.fromEntries(names.map((name, n) => [10 * n + 5, name ? buggy(name) : "safe();"])), 110),
  });

  test("of ten serious findings eight are posted, all count, and the other two follow once those are fixed", async () => {
    const names = Array.from({ length: 10 }, (_, n) => `bug${n}`);
    const { pull, run, commented, summary } = await setUpPullRequest({
      ...ONE_BUG,
      before: spread([]),
      after: spread(names),
    });
    const first = await run();
    expect(first.review.gate.failures[0]).toContain("10 findings");
    expect(summary()).toMatch(/2 more findings past maxFindings[^]*about bug9/);
    await run();
    expect(commented()).toEqual(names.slice(0, 8));

    pull.push(spread(names.map((name, n) => n >= 8 && name)));
    expect(await run()).toMatchObject({ standing: ["bug8", "bug9"], exitCode: 1 });
    expect(commented()).toEqual(names);
  });

  test("while that many comments are open, only serious findings are added", async () => {
    const { pull, run, commented } = await setUpPullRequest({
      before: spread([]),
      after: spread(["medium_a"]),
      settings: { maxFindings: 1 },
    });
    await run();
    pull.push(spread(["medium_a", "medium_b"]));
    await run();
    pull.push(spread(["medium_a", "medium_b", "critical_c"]));

    expect((await run()).standing).toHaveLength(3);
    expect(commented()).toEqual(["critical_c", "medium_a"]);
  });

  test("a finding below minSeverityToComment or outside the diff is explained in the summary, and stays", async () => {
    const outside = { startLine: 25, endLine: 25, quote: "const a25 = 24;" };
    const { pull, run, summary } = await setUpPullRequest({
      before: withBugs({}),
      after: withBugs({ 5: buggy("low_a"), 7: buggy("far") }),
      settings: { minSeverityToComment: "medium" },
      handlers: bugFinder({ fields: (name) => (name === "far" ? outside : {}) }),
    });
    await run();
    pull.push({ "b.ts": "other();\n" });

    expect((await run()).standing).toEqual(["far", "low_a"]);
    expect(pull.reviews).toEqual([]);
    expect(summary()).toMatch(/2 findings without an inline comment[^]*null for guests/);
  });
});

describe("dismissing a finding below the gate", () => {
  const WAYS = {
    "a thumbs-down": (pull, thread, login) => pull.react(thread, login),
    "a reply": (pull, thread, login) => pull.reply(thread, login, "/reticle dismiss not reachable"),
    "a comment with the id": (pull, _, login, id) =>
      pull.comment(login, `Thanks.\r\n/reticle dismiss \`${id}\` by design`),
    "resolving the thread": (pull, thread, login) => pull.resolve(thread, login),
  };

  test.for(Object.entries<any>(WAYS))(
    "%s counts only from a writer, and teaches only once merged",
    async ([way, dismiss]) => {
      const { github, pull, run, threadOf, commented, env, summary } = await setUpPullRequest({
        ...UNGATED,
        handlers: bugFinder({ reword: false }),
      });
      const [{ id, title }] = (await run()).review.findings;
      dismiss(pull, threadOf("one"), "stranger", id);
      expect((await run()).standing).toEqual(["one"]);

      dismiss(pull, threadOf("one"), "maintainer", id);
      pull.forcePush();
      expect(await run()).toMatchObject({ standing: [], exitCode: 0 });
      expect(commented()).toEqual(["one"]);
      expect(summary()).toContain("1 dismissed");

      const learned = () =>
        readForgeLearnings({ cwd: scratchFolder(), env: { ...env, GITHUB_REPOSITORY: github.name } });
      expect(await learned()).toEqual([]);
      pull.merge();
      const lesson = { phrase: title, path: "/a.ts", rule: "correctness/null-dereference", source: pull.url };
      const fact = { "a reply": "not reachable", "a comment with the id": "by design" }[way];
      const facts = fact ? [{ fact, by: "maintainer", source: pull.url, about: `a.ts: ${title}` }] : [];
      expect(await learned()).toMatchObject(way === "resolving the thread" ? [] : [lesson, ...facts]);
    },
  );

  test("a lesson holds for its path alone, never for a critical finding, and is counted", async () => {
    const bugs = (line) => ({ [line]: buggy("one"), [line + 5]: buggy("critical_two") });
    const { github, pull, run } = await setUpPullRequest({
      ...UNGATED,
      after: withBugs(bugs(2)),
      handlers: bugFinder({ reword: false }),
    });
    await run();
    for (const thread of pull.threads) pull.react(thread, "maintainer");
    pull.merge();
    const later = github.openPullRequest({
      files: { ...withBugs({ ...bugs(2), ...bugs(20) }), "b.ts": `${buggy("one")}\n` },
    });

    await run({ on: later });

    expect(later.threads.map(({ path, line }) => `${path}:${line}`).sort()).toEqual(["a.ts:25", "b.ts:1"]);
    expect(later.comments[0].body).toContain("1 finding suppressed by learnings");
  });

  test("reopening the thread brings the finding back", async () => {
    const { pull, run, threadOf } = await setUpPullRequest(UNGATED);
    await run();
    pull.resolve(threadOf("one"), "author");
    await run();
    pull.resolve(threadOf("one"));

    expect((await run()).standing).toEqual(["one"]);
  });

  test("it does not turn a head green that nobody reviewed", async () => {
    const { pull, run, threadOf, summary, commented } = await setUpPullRequest(UNGATED);
    await run();
    pull.push(withBugs({ 5: buggy("one"), 20: buggy("two") }));
    pull.react(threadOf("one"), "author");

    expect(await run({ trigger: { kind: "dismissal", by: "author" } })).toMatchObject({
      calls: [],
      status: "incomplete",
    });
    expect(pull.statuses).toEqual([]);
    expect(summary()).toContain("has not been reviewed");
    await run();
    expect(commented()).toEqual(["one", "two"]);
  });

  test("a phrase added to the default branch's learnings silences a standing finding", async () => {
    const { github, run, summary } = await setUpPullRequest(UNGATED);
    await run();
    github.commitToBase({ ".reticle/learnings.json": JSON.stringify({ suppress: ["about one"] }) });

    expect(await run()).toMatchObject({ standing: [], exitCode: 0 });
    expect(summary()).toContain("1 finding suppressed by learnings");
  });
});

describe("a finding posted without verification", () => {
  async function setUpUnchecked(verify) {
    const scene = await setUpPullRequest({ ...ONE_BUG, handlers: { verify } });
    expect(await scene.run({ verify: false })).toMatchObject({ exitCode: 1 });
    expect(scene.threadOf("one").body).toContain("unchecked");
    return scene;
  }

  test("is withdrawn when a later run refutes it", async () => {
    const { run, threadOf } = await setUpUnchecked(REFUTED);

    expect(await run()).toMatchObject({ standing: [], exitCode: 0 });
    expect(threadOf("one").body).toContain("**Withdrawn:**");
    expect(await run()).toMatchObject({ standing: [], calls: [] });
  });

  test.for([
    ["confirmed", true, 1],
    ["latent", false, 0],
  ])("becomes %s in its one comment", async ([proof, impactConfirmed, exitCode]) => {
    const { run, threadOf, commented } = await setUpUnchecked((call) => ({
      ...bugFinder().verify(call),
      impactConfirmed,
    }));

    expect(await run()).toMatchObject({ exitCode, review: { findings: [{ proof }] } });
    expect(threadOf("one").body).not.toContain("unchecked");
    expect(commented()).toEqual(["one"]);
    expect(await run()).toMatchObject({ calls: [], writes: ["POST statuses"] });
  });

  test("stands without a verdict, and is tried again", async () => {
    const { run, model } = await setUpUnchecked(new Raw({ status: 400 }));

    expect(await run()).toMatchObject({ status: "incomplete", standing: ["one"] });
    Object.assign(model.handlers, bugFinder());
    expect(await run()).toMatchObject({ status: "complete", review: { findings: [{ proof: "confirmed" }] } });
  });
});

describe("a setting that changes later", () => {
  test.for([{ confidenceThreshold: 0.99 }, { pathFilters: ["!a.ts"] }])(
    "%j hides a finding while it holds",
    async (settings) => {
      const { run, model, commented, status } = await setUpPullRequest(ONE_BUG);
      await run();

      expect(await run({ settings })).toMatchObject({ standing: [], exitCode: 0 });
      expect(status().state).toBe("success");

      model.handlers.find = NO_FINDINGS;
      expect(await run()).toMatchObject({ standing: ["one"], exitCode: 1 });
      expect(commented()).toEqual(["one"]);
    },
  );

  test("does not hide a finding that is found again above the new threshold", async () => {
    const { run, model, commented } = await setUpPullRequest(ONE_BUG);
    await run();
    Object.assign(model.handlers, bugFinder({ fields: () => ({ confidence: 1 }) }));

    expect(await run({ settings: { confidenceThreshold: 0.99 } })).toMatchObject({ standing: ["one"], exitCode: 1 });
    expect(commented()).toEqual(["one"]);
  });

  test("does not hide a key in a secret file, which no filter keeps from the checks", async () => {
    const after = { ".env": `TOKEN=ghp_${"aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0hL3nR6"}\n` };
    const { run } = await setUpPullRequest({ ...ONE_BUG, after });
    await run();

    expect((await run({ settings: { pathFilters: ["src/**"] } })).review.findings).toMatchObject([{ path: ".env" }]);
  });
});

test("a broken import stands through a push that does not mend it", async () => {
  const { pull, run } = await setUpPullRequest({
    before: { "lib.ts": "export const total = 1;\n", "use.ts": 'import { total } from "./lib.ts";\n' },
    after: { "lib.ts": null, "use.ts": 'import { total } from "./lib.ts";\nshow(total);\n' },
  });
  const broken = [{ ruleId: "correctness/broken-import", path: "use.ts" }];
  expect((await run()).review.findings).toMatchObject(broken);

  pull.push({ "other.ts": "other();\n" });
  expect((await run()).review.findings).toMatchObject(broken);

  pull.push({ "use.ts": "show(1);\n" });
  expect((await run()).review.findings).toEqual([]);
});
