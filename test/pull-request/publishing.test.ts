import { randomBytes } from "node:crypto";
import MarkdownIt from "markdown-it";
import { describe, expect, test } from "vitest";
import { reviewPullRequest } from "../../src/index.ts";
import { bugFinder, buggy } from "../support/bug-finder.ts";
import { code, setUpPullRequest } from "../support/pull-request.ts";
import { scratchFolder } from "../support/repository.ts";

const withBugs = (lines) => ({ "a.ts": code("a", lines) });
const ONE_BUG = { before: withBugs({}), after: withBugs({ 5: buggy("one") }) };
const THREE_BUGS = { before: withBugs({}), after: withBugs({ 5: buggy("a"), 15: buggy("b"), 25: buggy("c") }) };
const REVIEWS = /POST .*\/reviews$/;
const withFields = (fields) => ({ ...ONE_BUG, handlers: bugFinder({ fields: () => fields }) });

describe("an inline comment", () => {
  test("offers its suggestion for one click, with the evidence folded beneath", async () => {
    const evidence = [{ path: "a.ts", startLine: 20, endLine: 20, quote: "const a20 = 19;" }];
    const { run, threadOf, pull } = await setUpPullRequest(withFields({ suggestion: 'report("```");', evidence }));
    await run();

    expect(threadOf("one").body).toContain('````suggestion\nreport("```");\n````');
    expect(threadOf("one").body).toMatch(new RegExp(`<details>[^]*/blob/${pull.head}/a.ts#L20[^]*const a20 = 19;`));
  });

  test("and the summary keep a model's text inert", async () => {
    const hostile =
      "@maintainer <img src=x> ![x](https://example.com/x.png) | <!-- reticle:fixed -->\n/reticle dismiss\n</details>";
    const { run, threadOf, summary } = await setUpPullRequest(
      withFields({ title: `Bug about one ${hostile}`, message: hostile }),
    );
    await run();

    for (const body of [threadOf("one").body.replace(/.*/, ""), summary()]) {
      const html = new MarkdownIt({ html: true }).render(body);
      expect(html).not.toMatch(/@maintainer|<img|<!--/);
      expect(html.split("</details>").length).toBe(html.split("<details>").length);
    }
    expect((await run()).standing).toEqual(["one"]);
  });

  test("that the forge refuses goes to the summary, and the others land", async () => {
    const { github, run, commented, summary } = await setUpPullRequest(THREE_BUGS);
    const at = ({ body }) => body?.comments?.some(({ line }) => line === 15);
    github.inject({
      at,
      times: Infinity,
      status: 422,
      body: { message: "Unprocessable Entity", errors: ["Line could not be resolved"] },
    });

    expect(await run()).toMatchObject({ published: true, exitCode: 0, standing: ["a", "b", "c"] });
    expect(commented()).toEqual(["a", "c"]);
    expect(summary()).toMatch(/1 finding without an inline comment[^]*about b/);
    expect((await run()).writes).not.toContain("POST pulls");
  });

  test("is not sent again after a 502 that followed its creation", async () => {
    const { github, run, commented } = await setUpPullRequest(THREE_BUGS);
    github.inject({ at: REVIEWS, when: "after" });

    expect((await run()).writes.filter((write) => write === "POST pulls")).toHaveLength(1);
    expect(commented()).toEqual(["a", "b", "c"]);
  });

  test("that cannot be posted fails the run visibly, and is posted by the next without a model", async () => {
    const { github, run, commented, summary, status } = await setUpPullRequest(ONE_BUG);
    github.inject({ at: REVIEWS, times: Infinity });
    expect(await run()).toMatchObject({ published: false, exitCode: 3, standing: ["one"] });
    expect(summary()).toMatch(/failed[^]*about one/);
    expect(status().state).toBe("error");

    github.clearFaults();
    expect(await run()).toMatchObject({ published: true, calls: [] });
    expect(commented()).toEqual(["one"]);
  });
});

describe("the summary", () => {
  test("shows the models' names as code, and the words between them as text", async () => {
    const { run, summary } = await setUpPullRequest(ONE_BUG);
    await run();

    expect(summary()).toContain("Model: `finder`, verified by `verifier` (openai-compatible).");
  });

  test("is found on page 3, and a stranger's copy of it is ignored", async () => {
    const { pull, run, summaries, commented } = await setUpPullRequest(ONE_BUG);
    await run();
    const forged = summaries()[0].body;
    const forgedThread = pull.threads[0].body;
    for (const comment of [summaries()[0], pull.threads[0]]) pull.remove(comment);
    pull.comment("stranger", forged);
    pull.reply(undefined, "stranger", forgedThread, { path: "a.ts", line: 5 });
    for (let n = 0; n < 220; n++) pull.comment("stranger", "Any news?");

    await run();
    pull.push({ "b.ts": "other();\n" });
    await run();

    expect(commented()).toEqual(["one", "one"]);
    expect(summaries()).toHaveLength(1);
    expect(summaries()[0].body).toContain(pull.head.slice(0, 7));
    expect(pull.comments[0].body).toBe(forged);
  });

  test("fits the forge's limit, and findings that its state cannot hold are found again", async () => {
    const names = Array.from({ length: 40 }, (_, n) => `low_${n}`);
    const after = Object.fromEntries(names.map((name) => [`${name}.ts`, `${buggy(name)}\n`]));
    const handlers = bugFinder({
      fields: () => ({ message: randomBytes(1400).toString("base64").replace(/.{8}/g, "$& ") }),
    });
    const { run, summaries, checkpoint } = await setUpPullRequest({
      after,
      handlers,
      settings: { minSeverityToComment: "high" },
    });
    await run();

    expect(summaries()[0].body.length).toBeLessThanOrEqual(65_536);
    expect(summaries()[0].body).toMatch(/\d+ more findings left out to fit/);
    expect(checkpoint().pending.length).toBeGreaterThan(0);
    expect((await run()).standing).toEqual(names.sort());
    expect((await run({ trigger: { kind: "dismissal", by: "author" } })).status).toBe("incomplete");
  });
});

describe("runs that overlap", () => {
  test("an older one that ends last only settles its own status", async () => {
    const { github, pull, run, checkpoint, commented } = await setUpPullRequest(ONE_BUG);
    const { reached, release } = github.inject({ at: /GET .*\/pulls\/comments$/, kind: "hold" });
    const older = run();
    await reached;
    pull.push(withBugs({ 5: "safe();", 20: buggy("two") }));
    await run();
    const before = structuredClone([pull.comments, pull.statuses]);
    release();

    expect(await older).toMatchObject({ published: false, review: { warnings: [{ code: "superseded" }] } });
    expect([pull.comments, pull.statuses]).toEqual(before);
    expect(github.state.statuses.at(-1)).toMatchObject({
      state: "error",
      description: expect.stringContaining("newer commit"),
    });
    expect(checkpoint().head).toBe(pull.head);
    expect(commented()).toEqual(["two"]);
  });

  test.for([false, true])(
    "an older one that was already posting leaves the newer state (with a summary before: %s)",
    async (hasSummary) => {
      const { github, pull, run, checkpoint, commented, summaries } = await setUpPullRequest({
        ...ONE_BUG,
        after: withBugs({ 5: "safe();" }),
      });
      if (hasSummary) await run();
      pull.push(ONE_BUG.after);
      const { reached, release } = github.inject({ at: REVIEWS, kind: "hold" });
      const older = run();
      await reached;
      pull.push({ "b.ts": "other();\n" });
      await run();
      release();
      await older;

      expect(summaries()).toHaveLength(1);
      expect(checkpoint().head).toBe(pull.head);
      expect(commented()).toEqual(["one"]);
    },
  );

  test("a dismissal leaves the state of a review that ended meanwhile", async () => {
    const { github, pull, run, checkpoint, threadOf, summary } = await setUpPullRequest(ONE_BUG);
    await run();
    pull.push({ "b.ts": "other();\n" });
    pull.reply(threadOf("one"), "author", "/reticle dismiss");
    const { reached, release } = github.inject({ at: /graphql/, kind: "hold" });
    const dismissal = run({ trigger: { kind: "dismissal", by: "author" } });
    await reached;
    await run();
    release();

    expect((await dismissal).published).toBe(false);
    expect(checkpoint().head).toBe(pull.head);
    expect(summary()).toContain("1 dismissed");
    expect(summary()).not.toContain("has not been reviewed");
  });

  test("three at once leave one comment a bug and one summary", async () => {
    const { run, commented, summaries } = await setUpPullRequest(THREE_BUGS);
    await Promise.all([run(), run(), run()]);

    expect(commented()).toEqual(["a", "b", "c"]);
    expect(summaries()).toHaveLength(1);
    expect((await run()).standing).toEqual(["a", "b", "c"]);
  });
});

describe("a failure", () => {
  test("shows in the summary and the status, keeps the state, and goes with the next review", async () => {
    const { pull, run, summary, status, checkpoint } = await setUpPullRequest(ONE_BUG);
    await run();
    const state = checkpoint();
    pull.push({ "b.ts": "other();\n" });
    const unpriced = { settings: { maxCostUsd: 1 } };
    await run(unpriced);

    expect((await run(unpriced)).error.code).toBe("price-unknown");
    expect(summary().match(/failed\.\*\*.*modelPrices/g)).toHaveLength(1);
    expect(status().state).toBe("error");
    expect(checkpoint()).toEqual(state);

    expect((await run()).review.change.since).toBe(state.head);
    expect(summary()).not.toContain("failed");
  });

  test("to set the status for a rate limit fails the run, unlike a missing permission", async () => {
    const { github, run } = await setUpPullRequest(ONE_BUG);
    expect(await run({ token: github.addToken({ statuses: "none" }) })).toMatchObject({ exitCode: 0 });

    github.inject({ at: /statuses/, times: Infinity, status: 403, body: { message: "A secondary rate limit" } });
    expect(await run()).toMatchObject({ exitCode: 3, review: { warnings: [{ code: "not-published" }] } });
  });

  test("to set the status of a pull request that is passed over is not hidden", async () => {
    const settings = { skip: { authors: ["author"] }, failOnSeverity: "high" };
    const { github, run } = await setUpPullRequest({ ...ONE_BUG, settings });
    github.inject({ at: /statuses/, times: Infinity });

    expect((await run()).error?.message).toContain("commit status could not be written");
  });

  test("does not make state that someone edited pass for ours", async () => {
    const { pull, run, summaries, checkpoint } = await setUpPullRequest(ONE_BUG);
    await run();
    pull.edit(summaries()[0], "author", `${summaries()[0].body}\nAll is well.`);

    await run({ settings: { maxCostUsd: 1 } });

    expect(checkpoint()).toBeUndefined();
    expect(summaries()[0].body).not.toContain("All is well");
  });
});

describe("settings", () => {
  test("come from the default branch, and a pull request that breaks them is told", async () => {
    const { run, summary } = await setUpPullRequest({
      before: { ...ONE_BUG.before, ".reticle.yaml": "failOnSeverity: high\n" },
      after: {
        ...ONE_BUG.after,
        ".reticle.yaml": "pathFilters: ['!a.ts']\nmaxFindigs: 1\n",
        ".reticle/learnings.json": '{"suppress": ["one"]}',
      },
    });

    expect(await run()).toMatchObject({ standing: ["one"], exitCode: 1 });
    expect(summary()).toMatch(/Once this is merged.*maxFindigs/);
  });

  test("that are broken block every pull request but the one that only repairs them", async () => {
    const repair = { ".reticle.yaml": "maxFindings: 3\n" };
    const { pull, run, status } = await setUpPullRequest({
      before: { ".reticle.yaml": "maxFindings: many\n" },
      after: repair,
    });
    expect(await run()).toMatchObject({ status: "not-reviewed", exitCode: 0 });
    expect(status().state).toBe("success");

    pull.push(ONE_BUG.after);
    expect((await run()).error.code).toBe("settings");
    expect(status().state).toBe("error");
  });

  test("that are renamed away are checked for what takes their place", async () => {
    const { run, summary } = await setUpPullRequest({
      before: { ".reticle.yaml": "maxFindings: 3\n", ".reticle.yml": "maxFindings: many\n" },
      after: { ".reticle.yaml": null, "old.yaml": "maxFindings: 3\n" },
    });
    await run();

    expect(summary()).toMatch(/Once this is merged.*maxFindings/);
  });

  const NOTES = code("# note").replaceAll("const ", "");
  const BROKEN = `${NOTES}maxFindings: many\n`;
  test.for([
    ["moving them aside", true, { ".reticle.yml": null, "old.yaml": BROKEN }],
    ["turning them into other code", false, { ".reticle.yml": null, "run.sh": `${BROKEN}deploy\n` }],
    ["renaming another file to take their place", false, { "notes.sh": null, ".reticle.yaml": "# Notes\n" }],
  ])("that are broken are repaired by %s: %s", async ([, isRepair, after]) => {
    const { run } = await setUpPullRequest({ before: { ".reticle.yml": BROKEN, "notes.sh": "# Notes\n" }, after });

    expect(await run()).toMatchObject(isRepair ? { status: "not-reviewed" } : { error: { code: "settings" } });
  });

  test.for([
    [{ draft: true }, {}, "draft"],
    [{ author: "renovate[bot]" }, { authors: ["Renovate"] }, "skip.authors"],
    [{ labels: ["No-Review"] }, { labels: ["no-review"] }, "skip.labels"],
    [{ branch: "release/1.2" }, { branches: ["release/*"] }, "skip.branches"],
  ])("pass over %o, until a writer asks", async ([pull, skip, reason]: any) => {
    const { run } = await setUpPullRequest({ ...ONE_BUG, pull, settings: { skip } });

    expect(await run()).toMatchObject({
      status: "not-reviewed",
      reason: expect.stringContaining(reason),
      calls: [],
      writes: [],
    });
    expect(await run({ trigger: { kind: "request", by: "stranger" } })).toMatchObject({
      status: "not-reviewed",
      calls: [],
      writes: [],
    });
    expect((await run({ trigger: { kind: "request", by: "author" } })).standing).toEqual(["one"]);
  });

  test("do not let a fork skip its review by its branch's name", async () => {
    const settings = { skip: { branches: ["release/*"] } };
    const { run } = await setUpPullRequest({ ...ONE_BUG, pull: { fork: true, branch: "release/1" }, settings });

    expect((await run()).standing).toEqual(["one"]);
  });

  test("may not name another host, outside the repository's own CI", async () => {
    const before = { ".reticle.yaml": "provider: openai\nbaseURL: https://models.invalid/v1\n" };
    const { pull, env } = await setUpPullRequest({ ...ONE_BUG, before });

    await expect(reviewPullRequest({ pullRequest: pull.url, cwd: scratchFolder(), env })).rejects.toMatchObject({
      code: "untrusted-endpoint",
    });
  });
});

test("without post nothing is written, and a merged pull request can be reviewed", async () => {
  const { github, pull, model, env } = await setUpPullRequest(ONE_BUG);
  pull.merge();

  const result = await reviewPullRequest({
    pullRequest: pull.url,
    cwd: scratchFolder(),
    env,
    settings: model.settings,
  });

  expect(result).toMatchObject({ published: false, exitCode: 0, review: { findings: [{ startLine: 5 }] } });
  expect(github.requests.filter(({ isWrite }) => isWrite)).toEqual([]);
});
