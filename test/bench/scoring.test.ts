import { expect, test } from "vitest";
import { CONFIRMED, found, NO_FINDINGS, Raw, REFUTED } from "../support/model-server.ts";
import { linesOfCode } from "../support/review.ts";
import { BUG_LINE, bugReport, fatesIn, nameIn, remarkOn, setUpBench } from "./support.ts";

const BAD_REQUEST = new Raw({ status: 400 });

test("tells a silent, a noisy and an exact reviewer apart", async () => {
  const { bench, model } = await setUpBench({ names: ["one", "two", "clean"], settings: { maxFindings: 50 } });
  const report = await bench({ models: ["silent", "noisy", "exact"], verify: false });

  const [silent, noisy, exact] = report.arms;
  expect(report.arms.map((arm) => arm.caughtInFirstFive.hits)).toEqual([0, 0, 2]);
  expect(report.arms.map((arm) => arm.caught.hits)).toEqual([0, 2, 2]);
  expect(report.arms.map((arm) => arm.controls.findings)).toEqual([0, 24, 0]);
  expect(silent.losses["not-found"]).toBe(2);
  expect(noisy.perChange.comments).toBe(24);
  expect(exact.coverage).toEqual({ hits: 72, total: 72 });
  expect(report).toMatchObject({ status: "complete", judge: "verifier", sample: { changes: 3, bugs: 2, controls: 1 } });

  expect(model.callsOf("judge-bugs")).toHaveLength(2);
  for (const call of model.callsOf("find")) expect(call.user).not.toContain("Large sums wrap");
});

test("a catch needs the right defect; without a judge, the right place", async () => {
  const remarks = {
    beside: bugReport("beside", remarkOn("beside", BUG_LINE - 2, { title: "The sum overflows" })),
    far: remarkOn("far", 2, { title: "The sum overflows" }),
    also: remarkOn("also", 2, { title: "The sum overflows" }),
    other: remarkOn("other", BUG_LINE),
  };
  const { bench, cases, saveManifest } = await setUpBench({
    names: Object.keys(remarks),
    handlers: { find: (call) => found(remarks[nameIn(call)]) },
  });
  cases[2].bugs[0].alsoAt = [{ path: "src/also.ts", line: 3 }];
  saveManifest();

  expect(fatesIn(await bench())).toEqual({ beside: "caught", far: "caught", also: "caught", other: "not-found" });
  const unjudged = await bench({ judge: false });
  expect(fatesIn(unjudged)).toEqual({ beside: "caught", far: "not-found", also: "caught", other: "caught" });
  expect(unjudged.caveats.at(-1)).toContain("flatters");
});

test("names the stage at which each bug was lost", async () => {
  const replies = {
    excluded: NO_FINDINGS,
    unread: BAD_REQUEST,
    unlocated: found(bugReport("unlocated", { quote: "nothing like it", startLine: 1, endLine: 1 })),
    ungrounded: found(bugReport("ungrounded")),
    unverified: found(bugReport("unverified")),
    gated: found(bugReport("gated", { confidence: 0.1 })),
    capped: found(bugReport("capped"), remarkOn("capped", 1, { severity: "critical" })),
    latent: found(bugReport("latent")),
  };
  const verdicts = { ungrounded: REFUTED, unverified: BAD_REQUEST, latent: { ...CONFIRMED, impactConfirmed: false } };
  const { bench } = await setUpBench({
    names: Object.keys(replies),
    settings: { maxFindings: 1, pathFilters: ["!src/excluded.ts"] },
    handlers: {
      find: (call) => replies[nameIn(call)],
      verify: (call) => verdicts[/src\/(\w+)\.ts/.exec(call.user)![1]] ?? CONFIRMED,
    },
  });
  const report = await bench();

  expect(fatesIn(report)).toEqual({
    excluded: "excluded",
    unread: "not-read",
    unlocated: "unlocated",
    ungrounded: "ungrounded",
    unverified: "unverified",
    gated: "gated",
    capped: "over-cap",
    latent: "latent",
  });
  expect(report.status).toBe("incomplete");
  expect(report.arms[0]).toMatchObject({ incomplete: 2, caught: { hits: 0, total: 8 }, reached: { hits: 6 } });
  expect(report.arms[0].found.hits).toBe(6);
  expect(report.cases[3].trials[0]).toMatchObject({
    candidates: 1,
    requests: { review: 1, verify: 1 },
    dropped: [{ title: "The sum overflows", detail: "A guard prevents it.", bugs: [0], verdict: null }],
  });
});

test("the baseline is one unverified call with the plain diff, less its secrets", async () => {
  const extraFiles = { "yarn.lock": "lodash@4\n", ".env": "PASSWORD=swordfish\n" };
  const { bench, model } = await setUpBench({ extraFiles });
  const report = await bench({ approaches: ["baseline"] });

  expect(model.calls.map(({ kind }) => String(kind)).sort()).toEqual(["find", "judge-bugs", "judge-comments"]);
  expect(model.calls[0].user).toContain("--- /dev/null\n+++ b/yarn.lock\n@@ -0,0 +1,1 @@\n+lodash@4\n");
  expect(JSON.stringify(model.calls)).not.toContain("swordfish");
  expect(report.arms[0]).toMatchObject({ caught: { hits: 1 }, coverage: { hits: 25, total: 26 } });
});

test("a refusal and a failed review are results, and neither is a quiet control", async () => {
  const { bench } = await setUpBench({
    names: ["clean", "one"],
    extraFiles: { "src/big.ts": linesOfCode("big", 200) },
    settings: { maxChunkTokens: 1000 },
    handlers: { find: BAD_REQUEST },
  });
  const report = await bench({ approaches: ["single-shot", "baseline"], cases: ["clean"] });

  expect(report.cases[0].trials.map(({ status }) => status)).toEqual(["refused", "incomplete"]);
  expect(report.arms).toMatchObject([
    { refused: 1, controls: { changes: 0 }, perChange: { inputTokens: null } },
    { incomplete: 1, controls: { changes: 0 }, coverage: { hits: 0 } },
  ]);
});

test.each([
  ["fails", BAD_REQUEST],
  ["names a comment that is not there", { bugs: [{ bug: 1, explanation: "", comments: [7] }] }],
  ["leaves the bug out", { bugs: [] }],
])("a judge that %s is reported, and the bug counts for no arm", async (_, judge) => {
  const { bench } = await setUpBench({ handlers: { "judge-bugs": judge } });
  const report = await bench({ models: ["exact", "silent"] });

  expect(fatesIn(report)).toEqual({ one: "unjudged,unjudged" });
  expect(report).toMatchObject({ status: "incomplete", sample: { bugs: 0 }, warnings: [{ code: "unjudged" }] });
});

test("a dry run calls nothing, and counts the lines of a file that is read in part", async () => {
  const { bench, model } = await setUpBench({ settings: { maxFileTokens: 100 } });
  const report = await bench({ dryRun: true, approaches: ["per-file", "map-reduce", "baseline"] });

  expect(model.calls).toEqual([]);
  expect(fatesIn(report)).toEqual({ one: "not-read,reached,reached" });
  expect(report.arms.map(({ viaSummary }) => viaSummary)).toEqual([false, true, false]);
  expect(report.recommended).toBeNull();

  await bench({ approaches: ["per-file"], judge: false });
  expect(report.arms[0].coverage.hits).toBe(model.calls[0].user.match(/^\+\d+ /gm).length);
});

test("per-file gets the passes that it would get if the settings named it", async () => {
  const extraFiles = Object.fromEntries(Array.from({ length: 10 }, (_, index) => [`src/f${index}.ts`, "run();\n"]));
  const { bench } = await setUpBench({ extraFiles });
  const [{ coverage }] = (await bench({ dryRun: true, approaches: ["per-file"] })).arms;
  expect(coverage).toEqual({ hits: 34, total: 34 });
});
