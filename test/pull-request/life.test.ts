import { expect, test } from "vitest";
import { buggy } from "../support/bug-finder.ts";
import { changedLinesIn, code, setUpPullRequest } from "../support/pull-request.ts";
import { linesOfCode } from "../support/review.ts";

test("a pull request's whole life: open, push, fix, merge from base, rebase, dismiss, rerun", async () => {
  const { github, pull, run, summary, summaries, commented, threadOf, status } = await setUpPullRequest({
    before: { "a.ts": code("a"), "b.ts": code("b"), "upstream.ts": code("u") },
    after: { "a.ts": code("a", { 5: buggy("one"), 20: buggy("two") }) },
    settings: {
      failOnSeverity: "high",
      modelPrices: { finder: { input: 10, output: 10 }, verifier: { input: 1, output: 1 } },
    },
  });
  const token = github.addToken({ contents: "write" });
  const costs: number[] = [];
  const step = async (options = {}) => {
    const result = await run({ token, ...options });
    costs.push(result.review.usage.costUsd);
    return result;
  };

  const opened = await step();
  expect(opened).toMatchObject({ status: "complete", published: true, exitCode: 1, standing: ["one", "two"] });
  expect(pull.reviews).toHaveLength(1);
  expect(pull.threads.map(({ path, line }) => `${path}:${line}`)).toEqual(["a.ts:5", "a.ts:20"]);
  expect(summary()).toContain(`/blob/${pull.head}/a.ts#L5`);
  expect(status().state).toBe("failure");

  const firstHead = pull.head;
  pull.push({ "b.ts": code("b", { 10: buggy("three") }) });
  const pushed = await step();
  expect(pushed.review.change.since).toBe(firstHead);
  expect(pushed.read).toEqual(["b.ts"]);
  expect(pushed.review.findings.map(({ state }) => state)).toEqual(["standing", "standing", "new"]);
  expect(pushed.review.files.map(({ outcome }) => outcome)).toEqual(["reviewed", "reviewed"]);
  expect(summary()).toContain(`#discussion_r${threadOf("one").id}`);

  pull.push({ "a.ts": code("a", { 5: "report(safe());", 20: buggy("two") }) });
  const fixed = await step();
  expect(fixed.standing).toEqual(["three", "two"]);
  expect(changedLinesIn(fixed.sent, "a.ts")).toEqual(["-5", "+5"]);
  expect(fixed.calls.filter(({ kind }) => kind === "recheck")).toHaveLength(1);
  expect(threadOf("one").resolvedBy).toBe("github-actions[bot]");
  expect(summary()).toContain("1 fixed");

  github.commitToBase({ "upstream.ts": code("u", { 3: buggy("upstream") }), "a.ts": `// Licence\n${code("a")}` });
  pull.mergeFromBase();
  const merged = await step();
  expect(merged.calls).toEqual([]);
  expect(merged.review.findings.find(({ path }) => path === "a.ts").startLine).toBe(21);

  github.commitToBase({ "README.md": "# Gadgets\n" });
  pull.rebase();
  const rebased = await step();
  expect(rebased.review.change.since).toBeNull();
  expect(rebased.read).toEqual(["a.ts", "b.ts"]);
  expect(rebased.standing).toEqual(["three", "two"]);

  pull.reply(threadOf("two"), "maintainer", "/reticle dismiss guests never get here");
  pull.reply(threadOf("three"), "maintainer", "/reticle dismiss it cannot be null");
  const dismissed = await step({ trigger: { kind: "dismissal", by: "maintainer" } });
  expect(dismissed).toMatchObject({ calls: [], standing: [], exitCode: 0 });
  expect(summary()).toContain("1 fixed, 2 dismissed");
  expect(status().state).toBe("success");

  expect(await step()).toMatchObject({ calls: [], writes: ["POST statuses"], standing: [] });
  expect(commented()).toEqual(["one", "three", "two"]);
  expect(pull.reviews).toHaveLength(2);
  expect(summaries()).toHaveLength(1);
  const total = costs.reduce((sum, cost) => sum + cost);
  expect(Number(/Total cost: \$(\d+\.\d+)/.exec(summary())![1])).toBeCloseTo(total, 2);
  expect(total).toBeGreaterThan(2 * costs[0]);
});

test("a one-file push to a 100-file pull request sends under 5% of the first review's bytes", async ({ annotate }) => {
  const after = Object.fromEntries(Array.from({ length: 100 }, (_, n) => [`src/m${n}.ts`, linesOfCode(`m${n}`, 20)]));
  const { pull, run } = await setUpPullRequest({ after });
  const bytesOf = ({ calls }) => calls.reduce((sum, { user }) => sum + Buffer.byteLength(user), 0);

  const first = bytesOf(await run({ checkout: pull.checkout("full").root }));
  pull.push({ "src/m7.ts": linesOfCode("m7", 40) });
  const second = bytesOf(await run({ checkout: pull.checkout("full").root }));

  await annotate(`${second} of ${first} bytes`);
  expect(second).toBeGreaterThan(0);
  expect(second / first).toBeLessThan(0.05);
});

test.for(["merge", "head", "full"] as const)(
  "a review with a %s checkout makes at most 16 requests",
  async (kind, { annotate }) => {
    const files = (changes) =>
      Object.fromEntries(["a", "b", "c", "d", "e"].map((name) => [`src/${name}.ts`, code(name, changes(name))]));
    const { github, pull, run } = await setUpPullRequest({
      before: files(() => ({})),
      after: files((name) => ({ 10: name < "c" ? buggy(name) : "changed();" })),
    });

    github.commitToBase({ "README.md": "# Gadgets\n" });
    const { requests, standing } = await run({ checkout: pull.checkout(kind).root });

    await annotate(`${requests.length} requests`);
    expect(standing).toEqual(["a", "b"]);
    expect(requests.length).toBeLessThanOrEqual(16);
  },
);

test("lines are those of the head when the checkout is a test merge in which they have moved", async ({ annotate }) => {
  const { github, pull, run, threadOf } = await setUpPullRequest({
    before: { "a.ts": code("a") },
    after: { "a.ts": code("a", { 10: buggy("one") }) },
  });
  github.commitToBase({ "a.ts": `// Licence\n${code("a")}` });

  const { requests } = await run({ checkout: pull.checkout("merge").root });

  await annotate(`${requests.length} requests`);
  expect(threadOf("one").line).toBe(10);
  expect(requests.length).toBeLessThanOrEqual(17);
});

test.for([
  ["still", 16],
  ["moved on", 17],
] as const)(
  "with the base %s, a later push with a new finding makes at most %i requests",
  async ([base, limit], { annotate }) => {
    const { github, pull, run } = await setUpPullRequest({
      before: { "a.ts": code("a") },
      after: { "a.ts": code("a", { 5: buggy("one") }) },
    });
    await run();
    pull.push({ "a.ts": code("a", { 5: buggy("one"), 20: buggy("two") }) });
    if (base === "moved on") github.commitToBase({ "README.md": "# Gadgets\n" });

    const { requests } = await run({ checkout: pull.checkout("merge").root });

    await annotate(`${requests.length} requests`);
    expect(requests.length).toBeLessThanOrEqual(limit);
  },
);
