import { describe, expect, test } from "vitest";
import { renderMarkdown } from "../../src/report/markdown.ts";
import { renderSarif } from "../../src/report/sarif.ts";
import { renderTerminal } from "../../src/report/terminal.ts";
import { candidate, CONFIRMED, found, NO_FINDINGS, Raw, REFUTED } from "../support/model-server.ts";
import { filesIn, linesOfCode, outcomesOf, setUpReview } from "../support/review.ts";

const GATE = { failOnSeverity: "high" };
const after = { "a.ts": "start();\nconst total = price * count;\nlog(total);\nstop();\nlog(total);\n" };
const bug = { path: "a.ts", startLine: 2, endLine: 2, quote: "const total = price * count;" };

test("two symptoms of one cause: the worse leads, and every format shows the other", async () => {
  const high = {
    ...bug,
    title: "Too much is charged",
    message: "Bulk orders pay twice.",
    confidence: 0.6,
    rule: "over",
  };
  const medium = { ...bug, title: "Nothing is billed", message: "Gifts are free.", severity: "medium", rule: "under" };
  const verify = ({ user }) => ({ ...CONFIRMED, sameAs: /^id (\w+),/m.exec(user)?.[1] ?? null });
  const { review } = await setUpReview({ after, handlers: { find: found(medium, high), verify }, settings: GATE });
  const result = await review();
  expect(result).toMatchObject({ findings: [{ title: high.title, severity: "high" }], gate: { exitCode: 1 } });
  for (const render of [renderMarkdown, renderTerminal, renderSarif])
    expect(render(result)).toContain("Gifts are free.");
});

test("of two word-for-word copies, the worse is verified", async () => {
  const find = found({ ...bug, severity: "low" }, { ...bug, severity: "critical", confidence: 0.7 });
  const { review } = await setUpReview({ after, handlers: { find, verify: CONFIRMED }, settings: GATE });
  expect(await review()).toMatchObject({ findings: [{ severity: "critical" }], gate: { exitCode: 1 } });
});

test("a change that needs no model needs no key", async () => {
  const { review } = await setUpReview({ after: { "package-lock.json": "{}\n" } });
  const settings = { ...GATE, provider: "anthropic", baseURL: undefined, models: {} };
  expect(await review({ settings })).toMatchObject({ status: "complete", gate: { exitCode: 0 } });
});

test.for([
  [{}, "limited", 0],
  [GATE, "incomplete", 1],
  [{ ...GATE, failOnIncomplete: false }, "incomplete", 1],
  [{ ...GATE, maxChunks: 8 }, "limited", 0],
])("source past eight passes under %j is %s, and exits %i", async ([settings, status, exitCode]: any) => {
  const files = Object.fromEntries(Array.from({ length: 10 }, (_, n) => [`f${n}.ts`, linesOfCode(`v${n}`, 8)]));
  const { review } = await setUpReview({
    after: files,
    handlers: { find: NO_FINDINGS },
    settings: { maxChunkTokens: 120 },
  });
  expect(await review({ settings })).toMatchObject({ status, gate: { exitCode } });
});

describe("a serious claim", () => {
  const ambiguous = { path: "a.ts", startLine: 0, endLine: 0, quote: "log(total);", title: "The total is logged" };

  test("that cannot be placed is asked about again, and keeps its rating", async () => {
    const again = found({ ...ambiguous, startLine: 5, endLine: 5, severity: "low" });
    const find = ({ user }) => (user.includes("could not be placed") ? again : found(ambiguous));
    const { review } = await setUpReview({ after, handlers: { find, verify: CONFIRMED } });
    expect(await review()).toMatchObject({ status: "complete", findings: [{ startLine: 5, severity: "high" }] });
  });

  test.for([
    ["placed", found(ambiguous)],
    ["placed without a quote", found({ ...ambiguous, quote: "" })],
    ["read", { findings: [candidate({ ...bug, severity: "low" }), { title: ambiguous.title, severity: "critical" }] }],
  ])("that still cannot be %s is shown, and the review is not clean", async ([, find]) => {
    const { review } = await setUpReview({ after, handlers: { find, verify: REFUTED }, settings: GATE });
    const result = await review();
    expect(result).toMatchObject({ status: "incomplete", gate: { exitCode: 3 } });
    expect(renderMarkdown(result)).toContain(ambiguous.title);
  });

  test("is the only kind that is asked about again", async () => {
    const { review } = await setUpReview({ after, handlers: { find: found({ ...ambiguous, severity: "medium" }) } });
    expect(await review()).toMatchObject({ status: "complete", usage: { calls: 1 } });
  });

  test("that rests on something outside the repository is unsettled, not refuted", async () => {
    const verify = { ...REFUTED, restsOn: "Whether the server sends prices as text." };
    const find = found(bug, { ...bug, title: "Slight", message: "Hardly.", rule: "slight", severity: "low" });
    const { review } = await setUpReview({ after, handlers: { find, verify }, settings: GATE });
    expect(await review()).toMatchObject({
      findings: [{ proof: "unsettled", severity: "high", message: expect.stringContaining("prices as text") }],
      dropped: [{ title: "Slight", reason: "ungrounded" }],
      gate: { exitCode: 1 },
    });
  });
});

test("a provider's refusal costs only the file that caused it", async () => {
  const files = Object.fromEntries(["a", "b", "exploit", "d", "e"].map((name) => [`${name}.ts`, linesOfCode(name, 3)]));
  const refusal = new Raw({ content: "", finishReason: "content_filter" });
  const find = (call) => (filesIn(call).includes("exploit.ts") ? refusal : NO_FINDINGS);
  const { review } = await setUpReview({ after: files, handlers: { find } });
  const unread = Object.entries(outcomesOf(await review())).filter(([, outcome]) => outcome !== "reviewed");
  expect(unread).toEqual([["exploit.ts", "failed: model-error"]]);
});

test.for([
  [{}, 0],
  [GATE, 3],
  [{ ...GATE, pathFilters: ["!a.js"] }, 0],
])("source with a zero byte, which git calls binary, under %j exits %i", async ([settings, exitCode]: any) => {
  const { review } = await setUpReview({ after: { "a.js": "// \0\nsteal();\n", "logo.png": "\0" } });
  expect((await review({ settings })).gate.exitCode).toBe(exitCode);
});

test("the estimate counts the facts that the verifier and the ranking will see", async () => {
  const facts = ["The gateway enforces a timeout on every request. ".repeat(15)];
  const inputOf = async (before) => (await (await setUpReview({ before, after })).plan()).estimate.inputTokens;
  expect(await inputOf({ ".reticle/learnings.json": JSON.stringify({ facts }) })).toBeGreaterThan(await inputOf({}));
});
