import { setImmediate } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { renderMarkdown } from "../../src/report/markdown.ts";
import { renderTerminal } from "../../src/report/terminal.ts";
import { CONFIRMED, found, NO_FINDINGS, Raw } from "../support/model-server.ts";
import { linesOfCode, reasonsOf, setUpReview } from "../support/review.ts";

const after = { "a.ts": linesOfCode("a", 100) };
const bugAt = (n, fields = {}) => {
  const line = 5 * n + 1;
  const words = { title: `Bug${n}`, message: `Harm${n} follows.`, rule: `rule-${n}`, severity: "medium" };
  return { path: "a.ts", startLine: line, endLine: line, quote: `a_${line} = compute`, ...words, ...fields };
};
const rankBy =
  (likelihoods) =>
  ({ user }) => ({
    ranking: [...user.matchAll(/^id (\w+): (\w+)/gm)]
      .filter(([, , title]) => title in likelihoods)
      .map(([, id, title]) => ({ id, likelihood: likelihoods[title] })),
  });

describe("ranking", () => {
  const find = found(bugAt(0), bugAt(1), bugAt(2));

  test.for([1, 10, 100])(
    "on a scale to %i sets an unlikely finding aside whole, but not one that it leaves out",
    async (scale) => {
      const rank = rankBy({ Bug0: 0.2 * scale, Bug1: 0.9 * scale });
      const { review } = await setUpReview({ after, handlers: { find, verify: CONFIRMED, rank } });
      const result = await review();
      expect(
        result.findings
          .map(({ title, likelihood }) => [title, likelihood])
          .sort((a, b) => String(a).localeCompare(String(b))),
      ).toEqual([
        ["Bug1", 0.9],
        ["Bug2", null],
      ]);
      expect(reasonsOf(result)).toEqual({ Bug0: "minor" });
      for (const render of [renderMarkdown, renderTerminal])
        expect(render(result)).toMatch(/1 minor finding[^]*Harm0 follows/);
    },
  );

  test.for([new Raw({ status: 400 }), "No idea."])("that fails loses nothing", async (rank) => {
    const { review } = await setUpReview({ after, handlers: { find, verify: CONFIRMED, rank } });
    const result = await review();
    expect(result).toMatchObject({ status: "complete", warnings: [{ code: "unranked" }], gate: { exitCode: 0 } });
    expect(result.findings).toHaveLength(3);
  });

  test.for([
    [
      "every finding is serious and has a place",
      found(bugAt(0, { severity: "high" }), bugAt(1, { severity: "critical" })),
      {},
    ],
    ["nothing can be minor", find, { minLikelihood: 0 }],
    ["the order is by severity", find, { ranking: "severity" }],
  ])("makes no call when %s", async ([, reply, settings]) => {
    const { review, model } = await setUpReview({ after, handlers: { find: reply, verify: CONFIRMED }, settings });
    await review();
    expect(model.callsOf("rank")).toEqual([]);
  });

  test("is in the estimate", async () => {
    const { plan } = await setUpReview({ after });
    const tokens = async (settings) => (await plan({ settings })).estimate.inputTokens;
    expect(await tokens({})).toBeGreaterThan(await tokens({ ranking: "severity" }));
  });
});

describe("verification", () => {
  test("of 16 candidates is one wave, so that a review waits for three calls in a row", async () => {
    let arrived = 0;
    const verify = async () => {
      // No verdict is given until all have been asked for.
      for (arrived++; arrived < 16;) await setImmediate();
      return CONFIRMED;
    };
    const find = found(...Array.from({ length: 16 }, (_, n) => bugAt(n)));
    const { review, model } = await setUpReview({ after, handlers: { find, verify } });
    await review();
    expect(model.calls.map(({ kind }) => kind)).toEqual(["find", ...Array(16).fill("verify"), "rank"]);
  });

  test("has the finder's guidelines and language, and claims on one file share all that comes before the claim", async () => {
    const { review, model } = await setUpReview({
      before: {
        "AGENTS.md": "Never block the event loop.\n",
        "a.ts": linesOfCode("a", 100).replace(/compute\(5?0?\)/g, "old()"),
      },
      after,
      handlers: { find: found(bugAt(0), bugAt(1)), verify: CONFIRMED },
      settings: { language: "Deutsch" },
    });
    await review();
    const [first, second] = model.callsOf("verify").map(({ user }) => user.split("## The claim")[0]);
    expect(first).toMatch(/Deutsch[^]*Never block the event loop[^]*old\(\)/);
    expect(second).toBe(first);
    expect(model.callsOf("find")[0].user).toContain("Deutsch");
  });
});

describe("the finder", () => {
  const body = linesOfCode("v", 150).replaceAll("export ", "  ");
  const before = { "a.ts": `function long() {\n${body}}\n`, "b.ts": "export const limit = 7;\n" };
  const edited = { "a.ts": before["a.ts"].replace("compute(75)", "compute(limit)") };
  const asking = { ...NO_FINDINGS, lookups: [{ kind: "definition", query: "limit" }] };

  test("sees the whole of a long function, and may ask for code while its request keeps its start", async () => {
    const find = ({ user }) => (user.includes("limit = 7") ? NO_FINDINGS : asking);
    const { review, model } = await setUpReview({ before, after: edited, handlers: { find } });
    expect(await review()).toMatchObject({ status: "complete", usage: { calls: 2 } });
    const [first, second] = model.calls.map(({ user }) => user);
    expect(first).toMatch(/v_1 =[^]*v_150 =/);
    expect(second.startsWith(first.slice(0, first.lastIndexOf("</diff")))).toBe(true);
  });

  test("has not read a file if it fails after asking", async () => {
    const find = ({ user }) => (user.includes("limit = 7") ? new Raw({ status: 400 }) : asking);
    const { review } = await setUpReview({ before, after: edited, handlers: { find } });
    expect(await review()).toMatchObject({ status: "incomplete", files: [{ outcome: "failed" }] });
  });
});
