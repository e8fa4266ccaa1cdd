import { describe, expect, test } from "vitest";
import { exitCodeOf } from "../../src/core/outcome.ts";
import { decodeSummary } from "../../src/pull-request/marker.ts";
import { triggerOfComment } from "../../src/pull-request/trigger.ts";
import { buggy } from "../support/bug-finder.ts";
import { CONFIRMED, Raw, REFUTED } from "../support/model-server.ts";
import { code, setUpPullRequest } from "../support/pull-request.ts";
import { PRICES } from "../support/service/processes.ts";
import { talkingModel, WEEK_BASE } from "./week.ts";

const withBugs = (lines) => ({ "a.ts": code("a", lines) });
const token = (start) => `ghp_${start}E6gH9jK2mN5pQ8sT1vW4yZ7cF0hL3nR6`;
const OBJECTION = "/reticle ask The router validates this id.";

/** A gated pull request with one finding, before its first review. */
async function setUp(options = {}) {
  const scene = await setUpPullRequest({
    before: WEEK_BASE,
    after: withBugs({ 5: buggy("one") }),
    handlers: talkingModel(),
    settings: { modelPrices: PRICES },
    ...options,
  });
  const { github, pull, run } = scene;
  const triggerOf = ({ id, login, body, path }) =>
    triggerOfComment({ id: String(id), author: login, body, inThread: path !== undefined });
  const answers = () =>
    [...pull.comments, ...github.state.reviewComments]
      .filter(({ body }) => body.startsWith("<!-- reticle:answer"))
      .map(({ body }) => body.replace(/.*/, "").trim());
  return {
    ...scene,
    triggerOf,
    answers,
    say: (body, more = {}, login = "author") => run({ trigger: triggerOf(pull.comment(login, body)), ...more }),
    reply: (body, more = {}, login = "author") =>
      run({ trigger: triggerOf(pull.reply(pull.threads[0], login, body)), ...more }),
  };
}

async function reviewed(options?) {
  const scene = await setUp(options);
  const [{ id }] = (await scene.run()).review.findings;
  return { ...scene, id };
}

describe("an objection", () => {
  test("that the verifier bears out withdraws the finding, with who and why", async () => {
    const { say, run, id, status, pull, summaries, commented, answers } = await reviewed();
    const closed = [{ id, status: "refuted", by: "author", reason: "The router rejects such ids." }];
    expect(await say(`/reticle ask ${id.slice(0, 6)} The router checks it.`)).toMatchObject({ review: { closed } });
    expect(status().state).toBe("success");

    expect((await say("/reticle review")).standing).toEqual([]);
    pull.remove(summaries()[0]);
    expect((await run()).standing).toEqual([]);
    expect([commented(), answers().length]).toEqual([["one"], 2]);
  });

  test("holds only while the code that bore it out does", async () => {
    const { reply, say, run, pull } = await reviewed();
    await reply(OBJECTION);
    pull.push({ "b.ts": "b();\n" });
    expect((await say("/reticle review full")).standing).toEqual([]);

    pull.push({ "router.ts": "next();\n" });
    await run();
    expect(await say("/reticle review full")).toMatchObject({ standing: ["one"], exitCode: 1 });
    expect([(await run()).exitCode, pull.threads.length]).toEqual([1, 2]);
  });

  test("is told from a question, whatever the verifier would say", async () => {
    const { reply, model, answers } = await reviewed();
    model.handlers.verify = REFUTED;
    for (const question of ["Why? Are you sure?", "explain this to me", "Thanks! How would I fix `user.name`"]) {
      expect(await reply(`/reticle ask ${question}`)).toMatchObject({ exitCode: 1, calls: [{ kind: "answer" }] });
    }
    model.handlers.answer = { answer: "Good.", objection: false };
    expect((await reply("@reticle I will fix it tomorrow.")).exitCode).toBe(1);
    model.handlers.answer = { objection: true };
    expect((await reply("@reticle Have you seen the router?")).exitCode).toBe(0);
    expect(answers()).toHaveLength(5);
  });

  test.for([
    ["quotes code that is not there", { ...REFUTED, evidence: [{ path: "router.ts", quote: "validate(all);" }] }],
    ["rests on a fact outside the repository", { ...REFUTED, restsOn: "Whether the gateway checks ids." }],
    ["still asks for code", { ...REFUTED, lookups: [{ kind: "search", query: "gateway" }] }],
    ["only doubts the harm", { ...CONFIRMED, impactConfirmed: false }],
  ])("fails if the verdict %s", async ([, verdict]) => {
    const { reply, model, answers } = await reviewed();
    model.handlers.verify = verdict;
    expect(await reply(OBJECTION)).toMatchObject({ standing: ["one"], exitCode: 1 });
    expect(answers()).toEqual([expect.stringContaining("The finding stands")]);
  });

  test("never withdraws a built-in finding, and no secret reaches the model", async () => {
    const { reply, model, answers } = await reviewed({ after: withBugs({ 5: `use("${token("aB3d")}");` }) });
    model.handlers.verify = REFUTED;
    const result = await reply(`/reticle ask ${token("Zx9q")} replaced it, so it is dead.`);
    expect(result).toMatchObject({ exitCode: 1, calls: [{ kind: "answer" }] });
    expect(result.calls[0].user).not.toContain("E6gH9jK2");
    expect(answers()).toEqual([expect.stringContaining("A built-in check")]);
  });
});

describe("an answer", () => {
  test("about the whole change is grounded by lookups, and stays text", async () => {
    const { say, model, answers, pull } = await setUp({ pull: { draft: true } });
    model.handlers.answer = ({ user }) =>
      user.includes("BadRequest")
        ? { answer: "@maintainer <img src=x>\n/reticle pause" }
        : { lookups: [{ kind: "search", query: "isId" }] };
    const { calls, exitCode } = await say("/reticle ask Who checks the id?", { checkout: pull.checkout("base").root });
    expect([calls.length, exitCode]).toEqual([2, 0]);
    expect(calls[0].user).toContain('bug("one")');
    expect(answers()).toEqual([expect.stringContaining("img src")]);
    expect(answers()[0]).not.toMatch(/@maintainer|<img|^\/reticle/m);
  });

  test("goes to no stranger, no bot and no reply that is for someone else", async () => {
    const { github, pull, run, reply, answers, triggerOf } = await reviewed();
    github.state.permissions["helper[bot]"] = "write";
    await reply(OBJECTION, {}, "stranger");
    await reply(OBJECTION, {}, "helper[bot]");
    expect(triggerOf(pull.reply(pull.threads[0], "author", "The router validates this id."))).toBeUndefined();
    expect([(await run()).calls, answers()]).toEqual([[], []]);
  });

  test("is the last after five in a thread", async () => {
    const { pull, run, answers } = await reviewed();
    for (let count = 0; count < 8; count++) pull.reply(pull.threads[0], "author", `@reticle Why ${count}?`);
    const { calls } = await run();
    expect(calls).toHaveLength(5);
    expect(calls[1].user).toMatch(/Why 0\?[^]*A guest has no user[^]*Why 1\?/);
    expect((await run()).calls).toEqual([]);
    expect(answers().slice(5)).toEqual([expect.stringContaining("my limit")]);
  });

  test.for([
    ["the cap", { settings: { maxCostUsd: 0.000_01 } }, { answer: "Unseen." }],
    ["the model", {}, new Raw({ status: 401 })],
  ])("that %s prevents is announced, and given by the next run", async ([, options, answer]: any) => {
    const { reply, run, model, answers, status } = await reviewed();
    model.handlers.answer = answer;
    await reply("@reticle Why?", options);
    expect([answers(), status().state]).toEqual([[expect.stringContaining("could not answer yet")], "failure"]);

    model.handlers.answer = { answer: "Because." };
    await run();
    expect(answers()).toEqual(["Because."]);
  });

  test("that is still owed makes its run end as incomplete", () => {
    expect(exitCodeOf({ kind: "not-reviewed", reason: "", failsGate: false, unanswered: "No model." })).toBe(3);
  });
});

describe("a command", () => {
  test.for([
    ["/reticle help", "`/reticle pause`"],
    ["/reticle frobnicate all of it", "is not a command"],
    ["/reticle ask", "Put the question"],
    ["/reticle ask 0123456789ab Why?", "No finding has an id"],
    ["/reticle dismiss all of it", "give its id"],
    ["/reticle dismiss 0123456789ab It is fine.", "No finding has an id"],
  ])("%s is answered once, without a model", async ([body, text]) => {
    const { say, run, answers, pull } = await reviewed();
    expect(await say(body)).toMatchObject({ calls: [], standing: ["one"] });
    await run();
    expect(answers()).toEqual([expect.stringContaining(text)]);
    expect(pull.comments[1].reactions).toHaveLength(1);
  });

  test("to review goes past the cache, once however often it is delivered", async () => {
    const { pull, run, triggerOf, answers } = await setUp();
    await run({ cache: true });
    const trigger = triggerOf(pull.comment("author", "/reticle review"));
    expect((await run({ trigger, cache: true })).read).toEqual(["a.ts"]);
    expect((await run({ trigger, cache: true })).calls).toEqual([]);
    expect(answers()).toEqual([expect.stringMatching(/nothing new[^]*Gate failed/)]);
  });

  test("to review reads what is new; `full` reads all, and `thorough` holds for one run", async () => {
    const { pull, run, say } = await reviewed();
    const push = (name) => pull.push({ [`${name}.ts`]: `${name}();\n` });
    push("b");
    expect((await say("/reticle review")).read).toEqual(["b.ts"]);
    push("c");
    expect((await say("/reticle review full")).read).toEqual(["a.ts", "b.ts", "c.ts"]);
    const settings = { models: { review: "finder", verify: "verifier", deep: "deep" } };
    expect((await say("/reticle review thorough", { settings })).calls[0].model).toBe("deep");
    push("d");
    expect(await run({ settings })).toMatchObject({ read: ["d.ts"], calls: [{ model: "finder" }] });
  });

  test("to pause keeps a reviewed head's status, passes no other, and yields to a request", async () => {
    const { pull, run, say, status, summary } = await setUp({ after: withBugs({ 5: "safe();" }) });
    await run();
    pull.comment("stranger", "/reticle resume");
    await say("/reticle pause");
    expect([(await run()).exitCode, status().state]).toEqual([0, "success"]);

    pull.push({ "b.ts": "b();\n" });
    expect(await run()).toMatchObject({ status: "not-reviewed", exitCode: 1, calls: [] });
    await say("/reticle help");
    expect(pull.statuses.map(({ state }) => state)).toEqual(["error"]);
    expect(summary()).toMatch(/has not been reviewed[^]*author paused/);

    expect(await say("/reticle review")).toMatchObject({ exitCode: 0, read: ["b.ts"] });
    pull.push({ "c.ts": "c();\n" });
    expect((await run()).calls).toEqual([]);
  });
});

describe("a dismissal", () => {
  test.for([
    ["a reaction", (pull) => pull.react(pull.threads[0], "author"), (pull) => (pull.threads[0].reactions.length = 0)],
    ["resolving", (pull) => pull.resolve(pull.threads[0], "author"), (pull) => pull.resolve(pull.threads[0])],
    ["its id", (pull, id) => pull.comment("author", `/reticle dismiss ${id}`), (pull) => pull.remove(pull.comments[1])],
  ])("by %s marks the thread until it is taken back", async ([, dismiss, takeBack]: any) => {
    const { pull, run, id } = await reviewed({ settings: { failOnSeverity: "none" } });
    const { body } = pull.threads[0];
    dismiss(pull, id);
    await run();
    expect(pull.threads[0].body).toContain("**Dismissed** by author");
    expect((await run()).writes).toEqual(["POST statuses"]);

    takeBack(pull);
    expect([(await run()).standing, pull.threads[0].body]).toEqual([["one"], body]);
  });

  test("by resolving teaches nothing, although the thread is marked", async () => {
    const { github, pull, run } = await reviewed({ settings: { failOnSeverity: "none" } });
    pull.resolve(pull.threads[0], "author");
    await run();
    pull.merge();
    const later = github.openPullRequest({ files: withBugs({ 20: buggy("one") }) });
    expect((await run({ on: later })).standing).toEqual(["one"]);
  });

  test("of a secret does not cover another in its place", async () => {
    const leak = (start, lines = {}) => withBugs({ 5: `use("${token(start)}");`, ...lines });
    const { pull, run, reply } = await reviewed({ after: leak("aB3d") });
    await reply("/reticle dismiss It is revoked.");
    pull.forcePush(leak("aB3d", { 6: "other();" }));
    expect((await run()).exitCode).toBe(0);

    pull.push(leak("Zx9q"));
    expect([(await run()).exitCode, (await run()).exitCode, pull.threads.length]).toEqual([1, 1, 2]);
  });
});

describe("a run", () => {
  test("shows the summary and a pending status before the model answers", async () => {
    const { run, model, pull, summary, status } = await setUp();
    const { find } = model.handlers;
    let seen;
    model.handlers.find = (call) => ((seen = [summary(), status().state]), find(call));
    await run();
    expect(seen).toEqual([expect.stringContaining(`Reviewing ${pull.head.slice(0, 7)}`), "pending"]);
    expect(summary()).not.toContain("Reviewing");
  });

  const endings = {
    overtaken: ({ pull }) => pull.push({ "b.ts": `${pull.head}\n` }),
    interrupted: (_, controller) => controller.abort(),
    "refused its comments": ({ github }) => github.inject({ at: /POST .*reviews$/, times: Infinity }),
    "cut off from the forge": ({ github }) => github.inject({ at: /GET .*pulls\/1$/, times: Infinity, status: 404 }),
  };
  test.for(Object.keys(endings).flatMap((ending) => [false, true].map((isLater) => ({ ending, isLater }))))(
    "that is $ending leaves no status pending, and its cost is counted once (after a review: $isLater)",
    async ({ ending, isLater }) => {
      const scene = await setUp();
      const { github, pull, run, model, summaries, summary } = scene;
      const results = isLater ? [await run()] : [];
      const head = pull.push(withBugs({ 5: buggy("one"), 20: buggy("two") }));
      const { verify } = model.handlers;
      const controller = new AbortController();
      model.handlers.verify = (call) => (
        (model.handlers.verify = verify),
        endings[ending](scene, controller),
        verify(call)
      );
      results.push(await run({ signal: controller.signal }));
      github.clearFaults();

      const expectTotal = () => {
        const costUsd = results.reduce((sum, { review }) => sum + review.usage.costUsd, 0);
        const spending = { costUsd: expect.closeTo(costUsd, 9), countsAllRuns: true };
        expect(decodeSummary(summaries()[0].body).spending).toMatchObject(spending);
      };
      expect(results.at(-1)).toMatchObject({
        published: false,
        review: { usage: { costUsd: expect.toSatisfy(Boolean) } },
      });
      expect(github.state.statuses.findLast(({ sha }) => sha === head).state).toBe("error");
      expect(summary()).not.toContain("Reviewing");
      expectTotal();
      results.push(await run());
      expectTotal();
    },
  );
});
