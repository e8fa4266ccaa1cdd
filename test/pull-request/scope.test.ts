import { describe, expect, test } from "vitest";
import { runPullRequestPlan } from "../../src/entry/run/pull-request.ts";
import { bugFinder, buggy } from "../support/bug-finder.ts";
import { Raw } from "../support/model-server.ts";
import { changedLinesIn, code, setUpPullRequest } from "../support/pull-request.ts";
import { scratchFolder } from "../support/repository.ts";
import { outcomesOf } from "../support/review.ts";

const TWO_FILES = {
  before: { "a.ts": code("a"), "b.ts": code("b") },
  after: { "a.ts": code("a", { 5: buggy("one") }), "b.ts": code("b", { 5: "changed();" }) },
};
const BAD_REQUEST = new Raw({ status: 400 });

describe("the whole diff is read again, with no repeated comment, after", () => {
  const editSummary = ({ pull, summaries }, login, edit) => pull.edit(summaries()[0], login, edit(summaries()[0].body));
  const CASES = {
    "a force-push whose old head is gone": ({ github, pull }) => {
      github.forget(pull.head);
      pull.forcePush({ "a.ts": `// One\n// Two\n${code("a", { 5: buggy("one") })}` });
    },
    "a comparison too large for the API": ({ pull }) => {
      pull.push(Object.fromEntries(Array.from({ length: 300 }, (_, n) => [`vendor/${n}.js`, "same();\n"])));
    },
    "a new base branch": ({ github, pull }) => {
      github.commitToBase({ "c.ts": "" }, "release");
      pull.update({ base: "release" });
    },
    "changed filters": () => ({ settings: { pathFilters: ["!docs/**"] } }),
    "leaving draft": () => ({ trigger: { kind: "ready" } }),
    "the summary's deletion": ({ pull, summaries }) => pull.remove(summaries()[0]),
    "damage to the state": (scene) => editSummary(scene, undefined, (body) => body.replace(/(?<=:1:.{40}).{8}/, "")),
    "an edit by someone else": (scene) => editSummary(scene, "maintainer", (body) => `Note\n${body}`),
  };

  test.for(Object.entries<any>(CASES))("%s", async ([, happen]) => {
    const scene = await setUpPullRequest(TWO_FILES);
    await scene.run();

    const again = await scene.run(happen(scene));

    expect(again.read).toEqual(["a.ts", "b.ts"]);
    expect(again.standing).toEqual(["one"]);
    expect(scene.commented()).toEqual(["one"]);
    expect(scene.summaries()).toHaveLength(1);
    expect(scene.checkpoint().head).toBe(scene.pull.head);
  });

  test("a later release's state, which is kept beside ours", async () => {
    const scene = await setUpPullRequest(TWO_FILES);
    await scene.run();
    const newer = "<!-- reticle:summary:2:c29tZXRoaW5nIG5ldw== -->";
    editSummary(scene, undefined, (body) => body.replace(/.*/, newer));

    expect((await scene.run()).read).toEqual(["a.ts", "b.ts"]);
    expect(scene.summaries()[0].body.startsWith(`${newer}\n<!-- reticle:summary:1:`)).toBe(true);
    expect((await scene.run()).calls).toEqual([]);
    expect(scene.commented()).toEqual(["one"]);
  });
});

describe("on the same commit", () => {
  test("skipped files are read, and a dismissal meanwhile does not forget them", async () => {
    const { run, summary } = await setUpPullRequest({ ...TWO_FILES, settings: { maxFiles: 1, failOnSkipped: true } });
    const first = await run();
    expect(summary()).toContain("1 file skipped (max-files)");
    expect(await run({ trigger: { kind: "dismissal", by: "author" } })).toMatchObject({
      status: "limited",
      exitCode: 1,
    });

    const second = await run();

    expect(new Set([first.read, second.read])).toEqual(new Set([["a.ts"], ["b.ts"]]));
    expect(second).toMatchObject({ status: "complete", exitCode: 0 });
  });

  test.for([
    ["find", ["a.ts", "b.ts"]],
    ["verify", ["a.ts"]],
  ])("what a failed %s call left open is read", async ([kind, files]: any) => {
    const { run, model, summary, status, commented } = await setUpPullRequest({
      ...TWO_FILES,
      handlers: { [kind]: BAD_REQUEST },
    });
    expect(await run()).toMatchObject({ status: "incomplete", exitCode: 3 });
    expect(summary()).toContain("Incomplete review");
    expect(summary()).not.toContain("No findings");
    expect(status().state).toBe("error");

    Object.assign(model.handlers, bugFinder());
    expect((await run()).read).toEqual(files);
    expect(commented()).toEqual(["one"]);
    expect(summary()).not.toContain("Incomplete");
  });
});

describe("a push that only deletes", () => {
  const added = (lines) => code("a", { 5: ["const a5 = 4;", ...lines].join("\n"), 25: "use(user);" });

  test("has the lines beside the gap read", async () => {
    const { pull, run } = await setUpPullRequest({
      before: { "a.ts": code("a") },
      after: { "a.ts": added(["w();", "x();", "guard();", "y();"]) },
    });
    await run();
    pull.push({ "a.ts": added(["w();", "x();", "y();"]) });

    expect(changedLinesIn((await run()).sent, "a.ts")).toEqual(["+7", "+8"]);
  });

  test("has the file's whole diff read, when the gap has left no trace in it", async () => {
    const { pull, run } = await setUpPullRequest({
      before: { "a.ts": code("a") },
      after: { "a.ts": added(["guard();"]) },
    });
    await run();
    pull.push({ "a.ts": added([]) });

    expect(changedLinesIn((await run()).sent, "a.ts")).toEqual(["-25", "+25"]);
  });

  test("has a line of the base read under its number there", async () => {
    const { pull, run } = await setUpPullRequest({ before: { "a.ts": code("a") }, after: { "a.ts": added(["x();"]) } });
    await run();
    pull.push({ "a.ts": added(["x();"]).replace("const a15 = 14;\n", "") });

    expect(changedLinesIn((await run()).sent, "a.ts")).toEqual(["-15"]);
  });
});

test("a merge from the base that undoes upstream's work is read, though no push shows it", async () => {
  const { github, pull, run } = await setUpPullRequest(TWO_FILES);
  await run();
  github.commitToBase({ "b.ts": code("b", { 20: "requireAdmin();" }) });
  pull.mergeFromBase();
  pull.push(TWO_FILES.after);

  const { sent, read } = await run();

  expect(read).toEqual(["b.ts"]);
  expect(changedLinesIn(sent, "b.ts")).toEqual(["-20", "+20"]);
});

test("a file that is renamed out from under a filter is read whole", async () => {
  const text = code("v", { 5: buggy("hidden") });
  const { pull, run, commented } = await setUpPullRequest({ after: { "vendor/v.ts": text } });
  expect((await run()).calls).toEqual([]);
  pull.push({ "vendor/v.ts": null, "v.ts": text });

  await run();

  expect(commented()).toEqual(["hidden"]);
});

test("files that the forge does not list make the review incomplete", async () => {
  const after = Object.fromEntries(Array.from({ length: 301 }, (_, n) => [`vendor/${n}.js`, `${n}\n`]));
  const { run, summary } = await setUpPullRequest({ after, limits: { listedFiles: 300 } });

  expect(await run()).toMatchObject({ status: "incomplete" });
  expect(summary()).toContain("does not list 1 changed file");
});

test("plan shows what the next run would read, and neither calls a model nor writes", async () => {
  const { github, pull, run, model, env } = await setUpPullRequest(TWO_FILES);
  await run();
  pull.push({ "b.ts": code("b", { 5: "again();" }) });
  const [calls, requests] = [model.calls.length, github.requests.length];

  const plan = await runPullRequestPlan({ pullRequest: pull.url, cwd: scratchFolder(), env, settings: model.settings });

  expect(outcomesOf(plan)).toEqual({ "b.ts": "planned" });
  expect(model.calls).toHaveLength(calls);
  expect(github.requests.slice(requests).filter(({ isWrite }) => isWrite)).toEqual([]);
});
