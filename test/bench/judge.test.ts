import { expect, test } from "vitest";
import { renderBenchPage, renderBenchTerminal } from "../../src/entry/bench/report/page.ts";
import { found, NO_FINDINGS } from "../support/model-server.ts";
import { bugReport, commentsIn, JUDGE, remarkOn, setUpBench } from "./support.ts";

/** With a cap of one, reticle comments on a minor point and only lists the bug. The baseline says more, and worse. */
function setUpRivals(handlers = {}) {
  return setUpBench({
    settings: { maxFindings: 1 },
    handlers: {
      find: found(remarkOn("one", 1, { severity: "critical" }), bugReport("one")),
      baseline: found(
        bugReport("one", { message: "It wraps." }),
        remarkOn("one", 3, { title: "This overflows too" }),
        remarkOn("one", 9, { title: "Imagined race" }),
      ),
      ...handlers,
    },
  });
}

test("counts comments by worth, listed findings apart, and each problem once", async () => {
  const { bench, cases, saveManifest } = await setUpRivals();
  cases[0].size = "large";
  saveManifest();
  const report = await bench({ approaches: ["chunked", "baseline"] });

  expect(report.arms).toMatchObject([
    {
      comments: { "worth-fixing": 0, minor: 1, false: 0 },
      listed: { "worth-fixing": 1, minor: 0, false: 0 },
      problems: { inComments: 0, withListed: 1, byAnyArm: 1 },
      keptOnLarge: { hits: 0, total: 1 },
      tasks: { find: { calls: 1 }, verify: { calls: 2 } },
    },
    {
      comments: { "worth-fixing": 2, minor: 0, false: 1 },
      problems: { inComments: 1, withListed: 1, byAnyArm: 1 },
      keptOnLarge: { hits: 1, total: 1 },
      tasks: { find: report.cases[0].trials[1].usage },
    },
  ]);
  expect(report.cases[0].trials[0]).toMatchObject({
    findings: [{ verdict: { worth: "minor", explanation: "The code shows it." }, bugs: [] }],
    dropped: [{ verdict: { worth: "worth-fixing" }, bugs: [0] }],
    fates: [{ outcome: "over-cap", found: true }],
  });
  expect(report.cases[0].bugs[0].verdict).toEqual({ reasoning: "Only these name the overflow." });
  expect(renderBenchTerminal(report)).toMatch(/^baseline +2\/3 67% +0 +1 +0, 0, 0 +1\/1 +1\/1$/m);
  expect(renderBenchPage(report)).toMatch(/What the comments were worth.*2\/3 67%.*Totals by task/s);
});

test("the judge cannot tell the arms apart, and weighs comments without the known bugs", async () => {
  const { bench, model } = await setUpRivals();
  await bench({ approaches: ["chunked", "baseline"] });
  await bench({ approaches: ["baseline", "chunked"] });

  for (const task of Object.keys(JUDGE)) {
    const [first, second] = model.callsOf(task);
    expect(second.user).toBe(first.user);
    expect(first.user).not.toMatch(/chunked|baseline|critical|rule-|over-cap/);
    expect(
      commentsIn(first)
        .map(({ text }) => String(text))
        .sort(),
    ).toEqual([
      "src/one.ts:1: Line 1 may be wrong. Check step1.",
      "src/one.ts:20: The sum overflows. It wraps around.",
      "src/one.ts:20: The sum overflows. It wraps.",
      "src/one.ts:3: This overflows too. Check step3.",
      "src/one.ts:9: Imagined race. Check step9.",
    ]);
    expect(first.user).toContain("20 | export const one_20");
    expect(first.user.includes("Large sums wrap")).toBe(task === "judge-bugs");
  }
});

test("the judge gets the code that it asks for", async () => {
  const asking = { lookups: [{ kind: "read", query: "README.md" }], verdicts: [] };
  const { bench, model } = await setUpRivals({
    "judge-comments": (call) => (call.user.includes("1 | A project.") ? JUDGE["judge-comments"](call) : asking),
  });
  expect((await bench({ approaches: ["baseline"] })).arms[0].comments.false).toBe(1);
  expect(model.callsOf("judge-comments")).toHaveLength(2);
});

test.each([
  ["leaves a comment out", { verdicts: [{ comment: 1, explanation: "", worth: "minor", problem: 1 }] }],
  ["never stops asking for code", { lookups: [{ kind: "read", query: "README.md" }], verdicts: [] }],
])("a judge that %s is reported, and no comment on that change is counted", async (_, reply) => {
  const { bench } = await setUpRivals({ "judge-comments": reply });
  expect(await bench({ approaches: ["baseline"] })).toMatchObject({
    status: "incomplete",
    warnings: [{ code: "unjudged", message: expect.stringContaining("its comments count for no arm") }],
    arms: [{ comments: { "worth-fixing": 0, minor: 0, false: 0 }, caught: { hits: 1 } }],
  });
});

test("the baseline with lookups keeps what it read, and sees neither later history nor secrets", async () => {
  const rounds = [
    { ...NO_FINDINGS, summary: "Look at the sum.", lookups: [{ kind: "read", query: "README.md" }] },
    { ...NO_FINDINGS, lookups: ["later.md", ".env"].map((query) => ({ kind: "read", query })) },
    { ...NO_FINDINGS, lookups: [{ kind: "search", query: "HIND" }] },
    found(bugReport("one", { startLine: 2, endLine: 2 })),
  ];
  const { bench, model, repository } = await setUpBench({
    extraFiles: { ".env": "PASSWORD=swordfish\n" },
    handlers: { baseline: () => rounds.shift() },
  });
  repository.commit({ "README.md": "HINDSIGHT\n", "later.md": "HINDSIGHT\n" }, "HINDSIGHT");
  const report = await bench({ approaches: ["baseline-lookups"], judge: false });

  expect(model.calls.at(-1).user).toMatch(/Look at the sum.*1 \| A project\..*later.md: Not found/s);
  expect(JSON.stringify(model.calls)).not.toMatch(/HINDSIGHT|swordfish/);
  expect(report.arms[0]).toMatchObject({ caught: { hits: 1 }, tasks: { find: { calls: 4 } } });
  expect(report.recommended).toBeNull();
});

test("the baseline's lookups come to an end", async () => {
  const reply = { ...found(bugReport("one")), lookups: [{ kind: "read", query: "README.md" }] };
  const { bench, model } = await setUpBench({ handlers: { baseline: reply } });

  expect((await bench({ approaches: ["baseline-lookups"], judge: false })).arms[0].caught.hits).toBe(1);
  expect(model.calls).toHaveLength(9);
  expect(model.calls.at(-1).user).toContain("No lookups are left");
});
