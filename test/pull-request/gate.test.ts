import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { runReview } from "../../src/entry/run/local.ts";
import { allFindings } from "../../src/report/wording.ts";
import { bugFinder, buggy } from "../support/bug-finder.ts";
import { CONFIRMED, found, NO_FINDINGS, REFUTED } from "../support/model-server.ts";
import { code, setUpPullRequest } from "../support/pull-request.ts";
import { createRepository } from "../support/repository.ts";
import { outcomesOf, reasonsOf } from "../support/review.ts";

const withBugs = (lines) => ({ "a.ts": code("a", lines) });
const GATED = { before: withBugs({}), after: withBugs({ 5: buggy("one") }), settings: { failOnSeverity: "high" } };
const TOKEN = `ghp_${"aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0hL3nR6"}`;
const LEAK = `const token = "${TOKEN}";`;
const DISMISSAL = { trigger: { kind: "dismissal", by: "maintainer" } };
const repliesTo = ({ github }, thread) =>
  github.state.reviewComments.filter((each) => each.in_reply_to_id === thread.id);
const kindsOf = ({ calls }) => calls.map(({ kind }) => kind);

describe("an earlier low finding hides nothing worse", () => {
  test.for(["stands", "was dismissed"])(
    "when it %s, and the verifier calls an injection the same bug",
    async (fate) => {
      const scene = await setUpPullRequest({ ...GATED, after: withBugs({ 5: buggy("low_one") }) });
      const { pull, run, model, threadOf, status } = scene;
      const [{ id }] = (await run()).review.findings;
      if (fate !== "stands") pull.react(threadOf("low_one"), "maintainer");
      const quote = `query(input, ${buggy("low_one")}`;
      pull.push(withBugs({ 5: quote }));
      model.handlers.find = found({
        path: "a.ts",
        quote,
        title: "SQL injection",
        severity: "critical",
        category: "security",
      });
      model.handlers.verify = { ...CONFIRMED, sameAs: id };

      expect(await run()).toMatchObject({ exitCode: 1, review: { findings: [{ title: "SQL injection" }] } });
      expect(status().state).toBe("failure");
      expect(pull.threads.filter(({ body }) => body.includes("SQL injection"))).toHaveLength(1);
      expect(await run()).toMatchObject({ exitCode: 1, writes: ["POST statuses"] });
    },
  );

  test("when it was latent and dismissed, and a token is put on its line", async () => {
    const { pull, run, threadOf } = await setUpPullRequest({
      ...GATED,
      handlers: {
        ...bugFinder({ fields: () => ({ category: "security" }) }),
        verify: { ...CONFIRMED, impactConfirmed: false },
      },
    });
    await run();
    pull.react(threadOf("one"), "maintainer");
    pull.push(withBugs({ 5: LEAK }));
    expect(await run()).toMatchObject({ exitCode: 1, review: { findings: [{ origin: "check" }] } });
  });

  test("when it is dismissed while a run raises it", async () => {
    const { github, pull, run, model, threadOf } = await setUpPullRequest({
      ...GATED,
      after: withBugs({ 5: buggy("low_one") }),
    });
    await run();
    pull.push(withBugs({ 5: `await ${buggy("low_one")}` }));
    model.handlers.verify = (call) => {
      pull.reply(threadOf("low_one"), "maintainer", "/reticle dismiss Only a nit.");
      return { ...bugFinder().verify(call), severity: "critical" };
    };
    expect((await run()).exitCode).toBe(1);
    expect((await run()).exitCode).toBe(1);
    expect(github.state.reviewComments.filter(({ body }) => body.includes("**critical**"))).toHaveLength(1);
  });
});

describe("resolving a thread", () => {
  test("asks for a recheck: a real fix counts as fixed, and a non-fix stands and says so once", async () => {
    const scene = await setUpPullRequest({ ...GATED, after: withBugs({ 5: buggy("one"), 20: buggy("two") }) });
    const { pull, run, threadOf, summary } = scene;
    await run();
    pull.push(withBugs({ 5: "safe();", 20: buggy("two"), 28: "// Fixed" }));
    for (const thread of pull.threads) pull.resolve(thread, "author");

    const result = await run();
    expect(result).toMatchObject({ standing: ["two"], exitCode: 1, review: { closed: [{ status: "fixed" }] } });
    expect(kindsOf(result)).toEqual(["find", "recheck", "recheck"]);
    expect(summary()).toMatch(/So far 1 fixed\./);
    expect(await run()).toMatchObject({ calls: [], exitCode: 1 });
    expect(repliesTo(scene, threadOf("two"))).toMatchObject([{ body: expect.stringContaining("still in the code") }]);
  });

  test("below the gate dismisses, unless the finding was fixed, wherever the fix is", async () => {
    const { pull, run, summary } = await setUpPullRequest({
      before: withBugs({}),
      after: withBugs({ 5: buggy("one"), 20: buggy("two") }),
      handlers: { recheck: ({ user }) => (/^Title: .*about one/m.test(user) ? REFUTED : CONFIRMED) },
    });
    await run();
    pull.push({ "caller.ts": "guard();\n" });
    for (const thread of pull.threads) pull.resolve(thread, "author");
    expect((await run()).standing).toEqual([]);
    expect(summary()).toMatch(/1 fixed, 1 dismissed[^]*about two, by author, with no reason/);
  });
});

describe("dismissing a finding that fails the gate", () => {
  test.for([
    ["a reaction", (pull, thread) => pull.react(thread, "maintainer")],
    ["a bare reply", (pull, thread) => pull.reply(thread, "maintainer", "/reticle dismiss\n\n> A quotation")],
    ["a reply with only its id", (pull, thread, id) => pull.reply(thread, "maintainer", `/reticle dismiss ${id}.`)],
    ["a comment with only its id", (pull, _, id) => pull.comment("maintainer", `/reticle dismiss \`${id}\` -`)],
  ])("takes a reason, which %s lacks; the summary then shows what, who and why", async ([, object]: any) => {
    const scene = await setUpPullRequest(GATED);
    const { pull, run, threadOf, summary, status } = scene;
    const [{ id }] = (await run()).review.findings;
    object(pull, threadOf("one"), id);
    await run(DISMISSAL);
    expect(await run()).toMatchObject({ standing: ["one"], exitCode: 1 });
    expect(summary()).toContain("takes a reason");
    expect(repliesTo(scene, threadOf("one")).filter(({ login }) => login !== "maintainer")).toHaveLength(1);

    pull.comment("maintainer", `/reticle dismiss ${id.slice(0, 6)}\nThe router checks it, @everyone.`);
    expect(await run(DISMISSAL)).toMatchObject({ standing: [], exitCode: 0, calls: [] });
    expect(status().state).toBe("success");
    expect(summary()).toMatch(/about one, by maintainer: The router checks it/);
    expect(summary()).not.toMatch(/takes a reason| @everyone/);
  });
});

describe("a secret that a later commit removes", () => {
  test.for([
    ["its line", withBugs({ 5: "const token = env.TOKEN;" })],
    ["its file", { "a.ts": null }],
  ])("with %s stands while the branch's history holds it", async ([, removal]) => {
    const { github, pull, run } = await setUpPullRequest({ ...GATED, after: withBugs({ 5: LEAK }) });
    await run();
    pull.push(removal);
    const standing = {
      status: "complete",
      exitCode: 1,
      review: { findings: [{ message: expect.stringContaining("still holds it") }] },
    };
    expect(await run()).toMatchObject(standing);

    github.commitToBase({ "upstream.ts": "upstream();\n" });
    pull.rebase();
    expect(await run()).toMatchObject(standing);

    pull.forcePush();
    expect(await run()).toMatchObject({ exitCode: 0, review: { closed: [{ status: "fixed" }] } });
  });
});

test("a candidate in a vendored file is dropped by a later push too", async () => {
  const { pull, run } = await setUpPullRequest({
    after: { "a.ts": "one();\n", "node_modules/x/index.js": "theirs();\n" },
    handlers: { find: found({ path: "node_modules/x/index.js", quote: "theirs();", title: "Theirs" }) },
  });
  expect(reasonsOf((await run()).review)).toEqual({ Theirs: "unlocated" });
  pull.push({ "b.ts": "two();\n" });
  expect(reasonsOf((await run()).review)).toEqual({ Theirs: "unlocated" });
});

describe("memory knows what was read", () => {
  test("a file that stops being excluded is read, and not called reviewed before", async () => {
    const { github, run } = await setUpPullRequest({
      before: { ".gitattributes": "out/** linguist-generated\n" },
      after: { "out/run.js": `${buggy("one")}\n`, "a.ts": "one();\n" },
    });
    expect((await run()).read).toEqual(["a.ts"]);
    github.commitToBase({ ".gitattributes": "out/** -linguist-generated\n" });

    const { review } = await run(DISMISSAL);
    expect([review.status, outcomesOf(review)["out/run.js"]]).toEqual(["incomplete", "skipped: not-yet-read"]);
    expect(await run()).toMatchObject({ read: ["out/run.js"], standing: ["one"], status: "complete" });
    expect((await run()).calls).toEqual([]);
  });

  test("a finding returns when the learning that hid it is removed", async () => {
    const learned = (...suppress) => ({ ".reticle/learnings.json": JSON.stringify({ suppress }) });
    const { github, pull, run } = await setUpPullRequest({
      ...GATED,
      before: { ...GATED.before, ...learned("about one", "other") },
    });
    expect((await run()).standing).toEqual([]);
    pull.push({ "b.ts": "two();\n" });
    await run();
    github.commitToBase(learned("about one"));
    expect((await run()).calls).toEqual([]);
    github.commitToBase(learned());
    expect(await run()).toMatchObject({ standing: ["one"], exitCode: 1 });
  });
});

test.for([
  ["a recheck", true, "recheck"],
  ["a late verification", false, "verify"],
])("%s sends no secret, from the diff, the code or a lookup", async ([, verify, kind]: any) => {
  const [near, far] = ["Q", "Z"].map((letter) => TOKEN.replace("a", letter));
  const asking = ({ user }) =>
    user.includes("farKey") ? CONFIRMED : { lookups: [{ kind: "read", query: "keys.ts" }] };
  const { pull, run, model } = await setUpPullRequest({
    before: { ...withBugs({ 7: `const near = "${near}";` }), "keys.ts": `export const farKey = "${far}";\n` },
    after: withBugs({ 5: buggy("one"), 7: `const near = "${near}";` }),
    pull: { body: `Uses ${TOKEN}` },
  });
  await run({ verify });
  if (verify) pull.push(withBugs({ 4: LEAK, 5: buggy("one"), 7: `const near = "${near}";` }));
  Object.assign(model.handlers, { find: NO_FINDINGS, [kind]: asking });

  const sent = JSON.stringify((await run()).calls.filter((call) => call.kind === kind));
  expect(sent).toMatch(/const near[^]*farKey/);
  for (const secret of [TOKEN, near, far]) expect(sent).not.toContain(secret.slice(4));
});

test("a finding keeps its place when a later ranking would change it", async () => {
  let likelihoods: object = { medium_a: 0.9, medium_b: 0.1 };
  const rank = ({ user }) => ({
    ranking: [...user.matchAll(/^id (\w+): .*about (\w+)/gm)].map(([, id, name]) => ({
      id,
      likelihood: likelihoods[name],
    })),
  });
  const bugs = { 5: buggy("medium_a"), 15: buggy("medium_b") };
  const { pull, run, commented, summary } = await setUpPullRequest({
    before: withBugs({}),
    after: withBugs(bugs),
    handlers: { rank },
  });
  await run();
  likelihoods = { medium_a: 0.1, medium_b: 0.9, medium_c: 0.8 };
  pull.push(withBugs({ ...bugs, 25: buggy("medium_c") }));
  await run();

  expect(commented()).toEqual(["medium_a", "medium_c"]);
  expect(summary()).toMatch(/1 minor finding<[^]*about medium_b[^]*null for guests/);
  expect(await run()).toMatchObject({ calls: [], writes: ["POST statuses"] });
});

test("a change gives the same findings, file outcomes and gate locally and as a new pull request", async () => {
  const oneOf = fc.constantFrom;
  const line = oneOf(
    "safe();",
    LEAK,
    ...["a", "b", "low_c", "medium_d", "critical_e"].map((name) => buggy(name)),
    buggy("a", "low_f"),
  );
  const path = oneOf("a.ts", "b.ts", "src/c.ts", "docs/d.md", "node_modules/e/f.js", "package-lock.json", ".env");
  const edits = fc.dictionary(path, fc.dictionary(oneOf("3", "12", "25"), line, { minKeys: 1 }), { minKeys: 1 });
  const settings = fc.record(
    {
      failOnSeverity: oneOf("high", "medium"),
      maxFindings: fc.nat(3),
      maxFiles: fc.integer({ min: 1, max: 3 }),
      minSeverityToComment: oneOf("high"),
      pathFilters: oneOf(["!b.ts"], ["src/**"]),
      ranking: oneOf("severity"),
      provider: oneOf("none"),
    },
    { requiredKeys: [] },
  );
  const essence = (review) => ({
    findings: allFindings(review).map(({ id, severity, likelihood, reason }: any) => [
      id,
      severity,
      likelihood,
      reason,
    ]),
    files: outcomesOf(review),
    status: review.status,
    gate: review.gate,
  });
  const rank = ({ user }) => ({
    ranking: [...user.matchAll(/^id (\w+):/gm)].map(([, id]) => ({ id, likelihood: parseInt(id[0], 16) / 16 })),
  });

  const property = fc.asyncProperty(edits, settings, async (files, chosen) => {
    const before = { "README.md": "# Widgets\n", "a.ts": code("n"), "src/c.ts": code("n") };
    const after = Object.fromEntries(Object.entries(files).map(([name, lines]) => [name, code("n", lines)]));
    const handlers = { ...bugFinder({ reword: false }), rank };
    const { run, model } = await setUpPullRequest({ before, after, settings: chosen, handlers });
    const repository = createRepository(before);
    repository.write(after);
    const options = { cwd: repository.root, env: repository.env, uncommitted: true, cache: false };

    const local = await runReview({ ...options, settings: { ...model.settings, ...chosen } as any });
    expect(essence((await run()).review)).toEqual(essence(local));
  });
  await fc.assert(property, { seed: 3, numRuns: Number(process.env.PROPERTY_RUNS ?? 12), endOnFailure: true });
});
