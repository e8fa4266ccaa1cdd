import { describe, expect, test } from "vitest";
import { withLinkedIssues } from "../../src/pull-request/linked-issues.ts";
import { relevantFacts } from "../../src/review/facts.ts";
import { bugFinder, buggy } from "../support/bug-finder.ts";
import { CONFIRMED, REFUTED } from "../support/model-server.ts";
import { setUpPullRequest } from "../support/pull-request.ts";

const FACT = "Our gateway enforces a timeout on every request";
const TOKEN = `ghp_${"a1B2c3D4e5F6".repeat(3)}`;
const files = (...names) => Object.fromEntries(names.map((name) => [`${name}.ts`, `${buggy(name)}\n`]));
const stored = (...facts) => ({ ".reticle/learnings.json": JSON.stringify({ facts }) });
const covering = ({ user }) => ({ ...CONFIRMED, coveredBy: /^Title: .*about again/m.test(user) ? 1 : null });
const shownFact = (calls, kind) => calls.filter((call) => call.kind === kind && call.user.includes(FACT));

describe("a dismissal's reason", () => {
  test("hides what it covers in another file once merged, masked, and the summary says so", async () => {
    const { github, pull, run } = await setUpPullRequest({ after: files("one"), handlers: { verify: covering } });
    await run();
    pull.reply(pull.threads[0], "stranger", "/reticle dismiss Nothing here ever fails");
    pull.reply(pull.threads[0], "maintainer", `/reticle dismiss ${FACT}, try ${TOKEN}`);
    const early = await run({ on: github.openPullRequest({ files: files("again") }) });
    expect(early.standing).toEqual(["again"]);
    expect(JSON.stringify(early.calls)).not.toMatch(/coveredBy|gateway/);

    pull.merge();
    const later = github.openPullRequest({ files: files("again", "medium_other") });
    const { standing, calls, review } = await run({ on: later });

    expect(standing).toEqual(["medium_other"]);
    expect(review.dropped).toMatchObject([{ path: "again.ts", reason: "learned" }]);
    expect(review.dropped[0].detail).toMatch(new RegExp(`${FACT}.*maintainer.*${pull.url}`));
    expect([shownFact(calls, "verify").length, shownFact(calls, "rank").length]).toEqual([2, 1]);
    expect(JSON.stringify([calls, review])).not.toMatch(new RegExp(`${TOKEN}|ever fails`));
    expect(later.comments[0].body).toMatch(/about again.*gateway enforces/);
    expect((await run({ on: later })).calls).toEqual([]);
    expect(later.comments[0].body).toMatch(/about again.*gateway enforces/);
  });

  test("counts when given by id for a finding without a thread", async () => {
    const settings = { minSeverityToComment: "critical" };
    const { github, pull, run } = await setUpPullRequest({ after: files("one", "critical_two"), settings });
    const [, { id }] = (await run()).review.findings;
    pull.comment("maintainer", `/reticle dismiss ${id} ${FACT}`);
    pull.merge();

    const { calls } = await run({ on: github.openPullRequest({ files: files("again") }) });
    expect([pull.threads.length, shownFact(calls, "verify").length]).toEqual([1, 1]);
  });
});

describe("a fact", () => {
  test.for([REFUTED, { ...CONFIRMED, coveredBy: 1 }, { ...CONFIRMED, impactConfirmed: false }])(
    "neither hides nor demotes a security or critical finding: %o",
    async (swayed) => {
      const fields = (name) => (name === "medium_leak" ? { category: "security" } : {});
      const verify = ({ user }) => ({
        ...(user.includes(FACT) && !user.includes("about medium_plain") ? swayed : CONFIRMED),
        severity: user.includes("about low_raised") ? "critical" : null,
      });
      const rank = ({ user }) => ({
        ranking: [...user.matchAll(/^id (\w+)/gm)].map(([, id]) => ({ id, likelihood: user.includes(FACT) ? 0 : 1 })),
      });
      const { run } = await setUpPullRequest({
        before: stored(FACT),
        after: files("critical_one", "low_raised", "medium_leak", "medium_plain"),
        handlers: { ...bugFinder({ fields }), verify, rank },
      });

      const { findings, dropped } = (await run()).review;
      expect(findings.map(({ path, severity, likelihood }) => [path, severity, likelihood])).toEqual([
        ["critical_one.ts", "critical", 1],
        ["low_raised.ts", "critical", 1],
        ["medium_leak.ts", "medium", 1],
      ]);
      expect(dropped).toMatchObject([{ path: "medium_plain.ts", reason: "minor" }]);
    },
  );

  test.for([REFUTED, { ...CONFIRMED, coveredBy: "1" }])("gives back what it hid when removed: %o", async (swayed) => {
    const verify = ({ user }) => (user.includes(FACT) ? swayed : CONFIRMED);
    const { github, run } = await setUpPullRequest({ before: stored(FACT), after: files("one"), handlers: { verify } });
    expect((await run()).standing).toEqual([]);
    github.commitToBase(stored());
    expect((await run()).standing).toEqual(["one"]);
  });

  test("gives back what it made minor when removed", async () => {
    const rank = ({ user }) => ({
      ranking: [{ id: /^id (\w+)/m.exec(user)![1], likelihood: user.includes(FACT) ? 0 : 1 }],
    });
    const after = files("medium_one");
    const { github, run, commented } = await setUpPullRequest({ before: stored(FACT), after, handlers: { rank } });
    await run();
    await run();
    expect(commented()).toEqual([]);
    github.commitToBase(stored());
    await run();
    expect(commented()).toEqual(["medium_one"]);
  });

  test("is picked from many by its words, and only within its path", () => {
    const many = Array.from({ length: 200 }, (_, index) => ({ fact: `Table ${index} is written by one job only` }));
    const finding = { title: "Requests never time out", message: "No timeouts are set.", path: "src/a.ts" };
    const picked = relevantFacts([...many, { fact: "No timeouts", path: "test/**" }, { fact: FACT }], [finding]);
    expect([picked.length, picked[0]]).toEqual([20, { fact: FACT }]);
  });
});

describe("linked issues", () => {
  test.for<[string, number[]]>([
    ["Fixes #1, closes: #2 and #3.\r\n**Resolves** GH-4", [1, 2, 3, 4]],
    ["Closes Acme/Shop#5, other/shop#6, me/shop#7", [5]],
    ["fixed https://git.test/acme/shop/-/issues/8 https://git.test/acme/shop2/issues/9", [8]],
    ["See #1. It prefixes #2. <!-- Fixes #3 --> `fixes #4`\n```\nfixes #5\n```", []],
    ["Fixes #1 #1 #2 #3 #4 #5 #6", [1, 2, 3, 4, 5]],
  ])("%j closes %j", async ([description, numbers]) => {
    const forge = { readIssue: async () => ({ title: "A title", body: "" }) };
    const change: any = { title: "", description, commitMessages: [], warnings: [] };
    const { issues } = await withLinkedIssues(change, {
      forge,
      pullRequest: { url: "https://git.test/acme/shop/pull/9" },
    });
    expect(issues.map(({ number }) => number)).toEqual(numbers);
  });

  test("reach the finder and the verifier, masked and bounded; one that cannot be read is a warning", async () => {
    const { github, pull, run } = await setUpPullRequest({ after: files("one") });
    const body = `Refunds never exceed the charge. ${TOKEN} ${"More words. ".repeat(5000)}`;
    const [first, second] = [body, "Unread"].map((text) => github.openIssue({ title: "Refunds", body: text }));
    pull.update({ body: `Closes #${first}, closes #${second}` });
    github.inject({ at: new RegExp(`issues/${second}`), kind: "fail", times: 9 });

    const { calls, review } = await run();
    expect(calls.filter(({ user }) => user.includes("never exceed")).map(({ kind }) => kind)).toEqual([
      "find",
      "verify",
    ]);
    expect(calls.filter(({ user }) => user.includes(TOKEN) || user.length > 12_000)).toEqual([]);
    expect(review).toMatchObject({ status: "complete" });
    expect(review.warnings).toContainEqual({ code: "issue-unread", message: expect.stringContaining(`${second}`) });
  });
});
