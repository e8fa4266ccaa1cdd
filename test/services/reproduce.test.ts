import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { describe, expect, test } from "vitest";
import { renderCodeQuality, renderMarkdown, renderSarif, renderTerminal } from "../../src/index.ts";
import { replyTo } from "../support/agent.ts";
import { CONFIRMED, found, NO_FINDINGS, Raw, REFUTED } from "../support/model-server.ts";
import { setUpPullRequest } from "../support/pull-request.ts";
import { BAD, BUG, cart, EMPTY_CART, GOOD, setUpShop, SHOP, testOf } from "../support/shop.ts";

const { "cart.mjs": _cart, ...WITHOUT_CART } = SHOP;
const inTurn =
  (...replies) =>
  () =>
    replies.shift();

describe("a finding is reproduced", () => {
  test("when its test fails with the symptom and passes on the base; every format shows it", async () => {
    const rank = ({ user }) => ({ ranking: [{ id: /^id (\w+)/m.exec(user)![1], likelihood: 0.1 }] });
    const { review, model, repository } = await setUpShop({ bug: { severity: "medium" }, handlers: { rank } });
    const report = await review("--reproduce");

    expect(report.findings).toMatchObject([
      {
        likelihood: 0.1,
        reproduction: { status: "reproduced", test: EMPTY_CART.test, control: "base", suggestionPasses: true },
      },
    ]);
    expect(report.stderr).toContain("running tests");
    expect(model.callsOf("reproduce")[0].user).toContain('test("adds up"');
    expect(repository.git("status", "--short")).toBe(" M cart.mjs");
    for (const render of [renderTerminal, renderMarkdown, renderSarif, renderCodeQuality]) {
      expect(render(report)).toMatch(/Reproduced: [^]*cart\.total\(\[\]\)[^]*Reduce of empty array/);
    }
  });

  test.each([
    ["suggestion", GOOD, 0],
    ["fix", null, 1],
    ["fix", "  return items.reduce((a, b) => a + b);", 1],
  ])("in new code, with the %s as the control", async (control, suggestion, fixCalls) => {
    const fix = { edits: [{ path: "cart.mjs", quote: BAD, replacement: GOOD }] };
    const { review, model } = await setUpShop({ before: WITHOUT_CART, bug: { suggestion }, handlers: { fix } });

    expect((await review("--reproduce")).findings[0].reproduction).toMatchObject({ status: "reproduced", control });
    expect(model.callsOf("fix")).toHaveLength(fixCalls);
  });

  test("after a lookup and a try that failed for another reason, whose output is masked", async () => {
    const token = `ghp_${"a1B2c3D4e5F6".repeat(3)}`;
    const wrong = { ...EMPTY_CART, test: testOf('throw new Error("ghp_" + "a1B2c3D4e5F6".repeat(3) + " no luck");') };
    const reproduce = inTurn({ lookups: [{ kind: "read", query: ".reticle.yaml:1-2" }] }, wrong, EMPTY_CART);
    const { review, model } = await setUpShop({ handlers: { reproduce } });

    expect((await review("--reproduce")).findings[0].reproduction.status).toBe("reproduced");
    const [, afterLookup, afterRun] = model.callsOf("reproduce");
    expect(afterLookup.user).toContain("command: node");
    expect(afterRun.user).toContain("[REDACTED] no luck");
    expect(afterRun.user).not.toContain(token);
  });
});

test.each([
  ["no control passes", { test: testOf("assert.equal(cart.total([1]), 2);"), symptom: "1 == 2" }, /passes neither/, 3],
  [
    "the symptom is only the test's name",
    { test: testOf("cart.total([]);", "gives NaN"), symptom: "NaN" },
    /without the expected/,
    3,
  ],
  [
    "it reads the source",
    { ...EMPTY_CART, test: testOf('assert.match(readFileSync("cart.mjs", "utf8"), /0/);') },
    /source text/,
    3,
  ],
  [
    "the symptom is printed anyway",
    { test: testOf('console.log("NaN");\ncart.total([]);'), symptom: "NaN" },
    /even when/,
    3,
  ],
  [
    "it would overwrite a file",
    { ...EMPTY_CART, test: { ...EMPTY_CART.test, path: "./cart.test.mjs" } },
    /another name/,
    3,
  ],
  ["its path leaves the copy", { ...EMPTY_CART, test: { ...EMPTY_CART.test, path: "../t.mjs" } }, /not a path/, 3],
  ["the model writes none", { test: null, symptom: "" }, /no test/, 1],
  ["the call fails", new Raw({ status: 403 }), /403/, 1],
])("a finding stands as it was when %s", async (_, reproduce, cause, calls) => {
  const { review, model } = await setUpShop({ handlers: { reproduce, fix: { edits: [] } } });
  const { findings, status } = await review("--reproduce");

  expect(findings[0].reproduction).toMatchObject({ status: "inconclusive", cause: expect.stringMatching(cause) });
  expect([status, model.callsOf("reproduce").length]).toEqual(["complete", calls]);
});

test("a test that passes goes to the verifier, which alone can drop the finding", async () => {
  const reproduce = { test: testOf("assert.equal(cart.total([7]), 7);"), symptom: "NaN" };
  const kept = await setUpShop({ handlers: { reproduce } });
  const refuted = await setUpShop({ handlers: { reproduce, verify: inTurn(CONFIRMED, REFUTED) } });

  expect((await kept.review("--reproduce")).findings[0].reproduction.status).toBe("not-reproduced");
  expect(kept.model.callsOf("verify")[1].user).toContain("cart.total([7])");
  expect(await refuted.review("--reproduce")).toMatchObject({ findings: [], dropped: [{ reason: "ungrounded" }] });
});

test("the deadline stops a test, and the estimate counts the stage", async () => {
  const reproduce = { test: testOf("await new Promise(() => setInterval(() => {}, 1000));"), symptom: "x" };
  const { review, json, model, repository } = await setUpShop({ handlers: { reproduce } });
  repository.write({ ".git/short.yaml": `${SHOP[".reticle.yaml"]}deadlineMinutes: 0.1\n` });
  const [plain, testing] = [await json("plan", "--uncommitted"), await json("plan", "--uncommitted", "--reproduce")];

  expect(testing.estimate.inputTokens).toBeGreaterThan(plain.estimate.inputTokens);
  const { findings } = await review("--reproduce", "--config", ".git/short.yaml");
  expect(findings[0].reproduction.cause).toMatch(/Interrupted while a test/);
  expect(model.callsOf("reproduce")).toHaveLength(1);
});

test("a later review runs the stored test first, and asks a model only if that settles nothing", async () => {
  const { review, model, repository } = await setUpShop({ handlers: { recheck: CONFIRMED } });
  await review("--reproduce");
  model.handlers.find = NO_FINDINGS;
  const after = async (text) => {
    repository.write({ "cart.mjs": text });
    const { findings } = await review("--reproduce");
    return [findings.length, model.callsOf("recheck").length];
  };

  expect(await after(cart("  return items.reduce((a, b) => a + b);"))).toEqual([1, 0]);
  expect(await after(cart("  return items.reduce((a, b) => a + b) + oops(;"))).toEqual([1, 1]);
  expect(await after(cart(GOOD, "// Fixed.\n"))).toEqual([0, 1]);
  expect(model.callsOf("reproduce")).toHaveLength(1);
});

test("a calling agent's tasks stay the same from run to run, though a test's timings do not", async () => {
  const { json } = await setUpShop();
  const handlers = {
    find: found(BUG),
    verify: CONFIRMED,
    reproduce: inTurn({ ...EMPTY_CART, symptom: "NaN" }, EMPTY_CART),
  };
  const run = () => json("review", "--uncommitted", "--reproduce", "--provider", "agent");
  let report = await run();
  for (let rounds = 0; report.exitCode === 4 && rounds < 4; rounds++) {
    for (const task of report.tasks) writeFileSync(task.reply, JSON.stringify(replyTo(task, handlers)));
    report = await run();
  }
  expect(report.findings).toMatchObject([{ reproduction: { status: "reproduced" } }]);
});

describe("who may run code", () => {
  test("settings alone run nothing; the flag without a command, or with a diff, is refused", async () => {
    const { review, model, repository, run } = await setUpShop();
    expect((await review()).findings[0].reproduction).toBeUndefined();

    model.calls.length = 0;
    repository.write({ "change.diff": `${repository.git("diff")}\n` });
    expect((await run("review", "--diff", "change.diff", "--reproduce", ...model.flags)).stderr).toMatch(/only a diff/);
    repository.write({ ".reticle.yaml": null });
    expect(await review("--reproduce")).toMatchObject({
      exitCode: 2,
      stderr: expect.stringMatching(/reproduce\.command/),
    });
    expect(model.calls).toEqual([]);
  });

  const setUpPull = (pull = {}) =>
    setUpPullRequest({
      before: SHOP,
      after: { "cart.mjs": cart(BAD), ".reticle.yaml": "reproduce:\n  command: exit 0\n" },
      handlers: { find: found(BUG), verify: CONFIRMED, reproduce: EMPTY_CART },
      pull,
    });

  test("a pull request runs the default branch's command, and keeps the test for the next push", async () => {
    const { run, pull, model } = await setUpPull();

    await run({ reproduce: true });
    expect(pull.threads[0].body).toMatch(/Reproduced: [^]*<details>\n<summary>The test[^]*Reduce of empty array/);

    model.handlers.find = NO_FINDINGS;
    pull.push({ "cart.mjs": cart(GOOD, "// Fixed.\n") });
    const { review, calls } = await run({ reproduce: true });
    expect(review.closed).toMatchObject([{ status: "fixed", reason: "Its test passes now." }]);
    expect(calls.map(({ kind }) => kind)).toEqual(["find"]);
  });

  test("a fork's code runs only on a writer's command", async () => {
    const { run, pull, model } = await setUpPull({ fork: true });
    const options = { reproduce: true };

    expect((await run(options)).review.warnings).toContainEqual(expect.objectContaining({ code: "not-run" }));
    await run({ ...options, trigger: { kind: "request", by: "stranger" } });
    expect(model.callsOf("reproduce")).toEqual([]);
    await run({ ...options, trigger: { kind: "request", by: "maintainer" } });
    expect(pull.threads[0].body).toContain("Reproduced: ");
  });
});

test("fix --reproduce passes over a suggestion that fails the test, rechecks by the test, and offers to add it", async () => {
  const fix = { edits: [{ path: "cart.mjs", quote: BAD, replacement: GOOD }] };
  const suggestion = "  return items.reduce((a, b) => a + b);";
  const { review, run, model, repository } = await setUpShop({ bug: { suggestion }, handlers: { fix } });
  const [{ id }] = (await review("--reproduce")).findings;

  const { stdout } = await run("fix", "--all", "--reproduce", ...model.flags);
  expect(stdout).toMatch(/^Fixed: [^]*the model wrote\. Its test passes now/);
  expect(stdout).toContain(`reticle fix ${id} --add-test`);
  expect(repository.git("status", "--short")).toBe("");

  await run("fix", id, "--add-test");
  expect(repository.git("status", "--short")).toBe("?? bug.test.mjs");
});

test("check --reproduce runs a test of the project with the command that init proposed", async () => {
  const { ".reticle.yaml": _settings, ...files } = SHOP;
  const { run, repository } = await setUpShop({
    before: { ...files, "package.json": '{"scripts": {"test": "node --test"}}' },
  });
  expect((await run("check", "--reproduce")).stderr).toContain("node --test {file}");

  await run("init");
  expect(await run("check", "--reproduce")).toMatchObject({
    exitCode: 0,
    stdout: expect.stringContaining("cart.test.mjs passed"),
  });
  repository.write({ "cart.test.mjs": 'import "left-pad";\n' });
  expect(await run("check", "--reproduce")).toMatchObject({
    exitCode: 3,
    stdout: expect.stringContaining("Missing: left-pad"),
  });
});

test("the example's negative price is reproduced", async () => {
  const filesOf = (version) => {
    const folder = fileURLToPath(new URL(`../../examples/shop/${version}`, import.meta.url));
    const paths = readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((path) => path.endsWith(".js"));
    return Object.fromEntries(paths.map((path) => [path, readFileSync(join(folder, path), "utf8")]));
  };
  const content =
    'import assert from "node:assert";\nimport { yearlyPrice } from "../src/subscription.js";\nassert.equal(yearlyPrice({ monthlyCents: 100 }), 1020);\n';
  const { review, model } = await setUpShop({
    before: { ".reticle.yaml": SHOP[".reticle.yaml"], ...filesOf("before") },
    after: filesOf("after"),
    bug: { path: "src/discount.js", quote: "return Math.round(cents * (1 - rate));", suggestion: null },
    handlers: { reproduce: { test: { path: "test/yearly.test.js", content }, symptom: "-16800" } },
  });

  const { findings } = await review("--reproduce");
  expect(findings.find(({ origin }) => origin === "model").reproduction).toMatchObject({
    status: "reproduced",
    control: "base",
  });
  expect(model.callsOf("reproduce")[0].user).toContain("a member gets a tenth off");
});

test("the cap stops further tries, and the finding stands", async () => {
  const usage = { prompt_tokens: 3000, completion_tokens: 9000 };
  const reproduce = new Raw({ content: JSON.stringify({ ...EMPTY_CART, symptom: "never printed" }), usage });
  const { review, model, repository } = await setUpShop({ handlers: { reproduce } });
  const modelPrices = { finder: { input: 0, output: 10 } };
  repository.write({
    ".git/cap.yaml": `${SHOP[".reticle.yaml"]}maxCostUsd: 0.1\nmodelPrices: ${JSON.stringify(modelPrices)}\n`,
  });
  const report = await review("--reproduce", "--config", ".git/cap.yaml");

  expect(report.findings, report.stderr).toMatchObject([
    { reproduction: { status: "inconclusive", cause: expect.stringContaining("maxCostUsd") } },
  ]);
  expect(model.callsOf("reproduce")).toHaveLength(1);
  expect(report.usage.costUsd).toBeLessThanOrEqual(0.1);
});

test("a secret that a model's test holds is masked before the test is run or stored", async () => {
  const token = `ghp_${"a1B2c3D4e5F6".repeat(3)}`;
  const reproduce = { ...EMPTY_CART, test: testOf(`cart.total([], "${token}");`) };
  const { findings } = await (await setUpShop({ handlers: { reproduce } })).review("--reproduce");

  expect(findings[0].reproduction.test.content).toContain("cart.total([], ");
  expect(JSON.stringify(findings)).not.toContain(token);
});
