import { describe, expect, test } from "vitest";
import { decodeSummary, encodeCheckpoint } from "../../src/pull-request/marker.ts";
import { triggerOfComment } from "../../src/pull-request/trigger.ts";
import { bugFinder, buggy } from "../support/bug-finder.ts";
import { CONFIRMED, found, REFUTED } from "../support/model-server.ts";
import { code, setUpPullRequest } from "../support/pull-request.ts";
import { talkingModel, WEEK_BASE } from "./week.ts";

const withBugs = (lines) => ({ "a.ts": code("a", lines) });
const SECRET = "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0hL3nR6";
const TOKEN = `ghp_${SECRET}`;
const OBJECTION = "/reticle ask The router validates this id.";

/** A gated pull request with one finding, after its first review. */
async function reviewed(options = {}) {
  const after = withBugs({ 5: buggy("one") });
  const scene = await setUpPullRequest({ before: WEEK_BASE, after, handlers: talkingModel(), ...options });
  const { github, pull, run } = scene;
  const [{ id }] = (await run()).review.findings;
  const reply = (body, author = "author") => {
    const comment = pull.reply(pull.threads[0], author, body);
    return run({ trigger: triggerOfComment({ id: String(comment.id), author, body, inThread: true }) });
  };
  const ours = () =>
    [...pull.comments, ...github.state.reviewComments]
      .filter(({ body }) => body.startsWith("<!-- reticle:"))
      .map(({ body }) => body)
      .join("\n");
  return { ...scene, id, reply, ours };
}

describe("a withdrawal", () => {
  test("ends with the push that removes the code it rested on, which is read once", async () => {
    const { reply, run, pull } = await reviewed();
    expect((await reply(OBJECTION)).exitCode).toBe(0);
    pull.push({ "router.ts": "next();\n" });
    expect(await run()).toMatchObject({ standing: ["one"], exitCode: 1 });
    pull.push({ "b.ts": "b();\n" });
    expect(await run()).toMatchObject({ read: ["b.ts"], exitCode: 1 });
  });

  test("covers nothing worse that a run finds meanwhile", async () => {
    const { reply, run, pull, model } = await reviewed({ after: withBugs({ 5: buggy("low_one") }) });
    pull.push(withBugs({ 5: `await ${buggy("low_one")}` }));
    model.handlers.verify = async (call) => {
      Object.assign(model.handlers, talkingModel());
      await reply(OBJECTION);
      return { ...bugFinder().verify(call), severity: "critical" };
    };
    expect([(await run()).exitCode, (await run()).exitCode]).toEqual([1, 1]);
  });

  test("outlives a rebase", async () => {
    const { reply, run, pull, github, commented } = await reviewed();
    await reply(OBJECTION);
    github.commitToBase({ "upstream.ts": "upstream();\n" });
    pull.rebase();
    expect([(await run()).exitCode, commented()]).toEqual([0, ["one"]]);
  });

  test.for([
    ["turns round", { ...CONFIRMED, explanation: "Only the message says so." }, 1],
    ["gives no reason", { grounded: false }, 1],
    ["keeps to its reason", { grounded: false, explanation: "The language forbids it." }, 0],
  ])("that quotes no code is asked about again, and the verifier %s", async ([, second, exitCode]) => {
    const { reply, model } = await reviewed();
    model.handlers.verify = ({ user }) => (user.includes("quoted no code") ? second : REFUTED);
    expect(await reply(OBJECTION)).toMatchObject({ exitCode, calls: [{ kind: "answer" }, {}, {}] });
  });
});

describe("a dismissal", () => {
  test.for([`/reticle dismiss ${TOKEN} is revoked.`, `/reticle ${TOKEN}`])("repeats no secret: %s", async (body) => {
    const { reply, ours, checkpoint } = await reviewed();
    const { review } = await reply(body);
    expect(JSON.stringify([ours(), checkpoint(), review])).not.toContain(SECRET.slice(0, 20));
  });

  test("does not take a mistyped short id for its reason", async () => {
    const { reply, ours } = await reviewed();
    expect((await reply("/reticle dismiss 0123abcd")).exitCode).toBe(1);
    expect(ours()).toContain("No finding has an id");
  });

  test("does not take the hint's placeholder for its reason", async () => {
    expect((await (await reviewed()).reply("/reticle dismiss REASON")).exitCode).toBe(1);
  });

  test("on a merged pull request hides nothing worse on a later one", async () => {
    const { reply, pull, github, run, model } = await reviewed({
      handlers: bugFinder({ reword: false, fields: () => ({ severity: "low" }) }),
    });
    await reply("/reticle dismiss");
    pull.merge();
    const again = (line) => run({ on: github.openPullRequest({ files: withBugs({ [line]: buggy("one") }) }) });
    expect((await again(15)).standing).toEqual([]);
    Object.assign(model.handlers, bugFinder({ reword: false }));
    expect(await again(25)).toMatchObject({ standing: ["one"], exitCode: 1 });
  });
});

test("a recheck that still asks for code closes nothing", async () => {
  const { pull, run, model } = await reviewed();
  pull.push(withBugs({ 4: "other();", 5: buggy("one") }));
  model.handlers.recheck = { ...REFUTED, lookups: [{ kind: "search", query: "guard" }] };
  expect(await run()).toMatchObject({ standing: ["one"], status: "incomplete", exitCode: 1 });
});

test("a finding that the settings hide takes no lesser one with it", async () => {
  const { github, pull, run, model } = await reviewed({ after: withBugs({ 5: buggy("critical_one") }) });
  github.commitToBase({ ".reticle/learnings.json": JSON.stringify({ suppress: ["about critical_one"] }) });
  pull.push({ "b.ts": "b();\n" });
  model.handlers.find = found({ path: "a.ts", quote: buggy("critical_one"), title: "Guests crash about two" });
  model.handlers.verify = CONFIRMED;
  expect(await run()).toMatchObject({ standing: ["two"], exitCode: 1 });
  expect(await run()).toMatchObject({ standing: ["two"], exitCode: 1 });
});

test("a secret that an earlier release stored reaches no model, and leaves the summary", async () => {
  const { pull, run, reply, summaries, model, checkpoint } = await reviewed();
  const [summary] = summaries();
  const stored = decodeSummary(summary.body).checkpoint!;
  const evidence = [{ path: "router.ts", startLine: 1, endLine: 1, snippet: TOKEN }];
  Object.assign(stored.findings[0].finding, { message: `It logs ${TOKEN}.`, suggestion: `use("${TOKEN}")`, evidence });
  summary.body = summary.body.replace(/.*/, encodeCheckpoint(stored));

  await reply("@reticle Why?");
  pull.push(withBugs({ 5: buggy("one"), 7: buggy("medium_two") }));
  await run();
  expect(model.callsOf("answer")[0].user).toContain("It logs");
  expect(JSON.stringify([model.calls, checkpoint()])).not.toContain(SECRET);
});

test("a folder's own settings reread that folder's files when they change, and nothing when a push enters it", async () => {
  const strict = (confidence) => ({ "web/.reticle.yaml": `confidenceThreshold: ${confidence}\n` });
  const { github, pull, run } = await reviewed({ before: { ...WEEK_BASE, ...strict(0.99) } });
  pull.push({ "web/b.ts": `${buggy("two")}\n` });
  expect(await run()).toMatchObject({ read: ["web/b.ts"], standing: ["one"] });
  github.commitToBase(strict(0.98));
  expect((await run()).read).toEqual(["web/b.ts"]);
  expect((await run()).read).toEqual([]);
  github.commitToBase({ "web/.reticle.yaml": null });
  expect(await run()).toMatchObject({ read: ["web/b.ts"], standing: ["one", "two"] });
});
