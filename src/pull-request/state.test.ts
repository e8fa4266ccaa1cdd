import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { pathKey } from "../review/scope.ts";
import { DEFAULT_SETTINGS } from "../settings/settings.ts";
import { decodeSummary } from "./marker.ts";
import { readState } from "./state.ts";

const stored = (name) => readFileSync(new URL(`../../test/fixtures/stored/${name}`, import.meta.url), "utf8");

/** What the first release left on a Gitea: four findings, one fixed, one dismissed by a reply and one by a reaction. */
const HISTORY = stored("pull-request-history-v1.json");

function stateOf(json) {
  const forge: any = { readHistory: async () => JSON.parse(json) };
  const settings = { ...DEFAULT_SETTINGS, failOnSeverity: "high" as const };
  return readState({ forge, settings, canWrite: async (login) => login === "maintainer" });
}

test("a pull request of the first release opens whole, and its dismissals stay although the gate now wants reasons", async () => {
  const { memory, doubles } = await stateOf(HISTORY);
  const closures = memory.findings.map(({ finding, closure }) => [finding.title.split(" ").at(-1), closure]);
  expect(Object.fromEntries(closures)).toEqual({
    fixme: expect.objectContaining({ status: "fixed" }),
    byreason: { status: "dismissed", by: "maintainer", reason: "It is never null." },
    bythumb: { status: "dismissed", by: "maintainer", reason: "" },
    open: undefined,
  });
  expect(doubles).toEqual([]);
  expect(memory.lastReview?.excluded.toSorted()).toEqual(
    ["app/api/vendor/route.ts", "package-lock.json"].map(pathKey).toSorted(),
  );
  expect(memory.lastReview?.settingsHash).not.toBe("");
});

test("if its summary does not name every excluded file, all is read again", async () => {
  const { memory } = await stateOf(HISTORY.replace("- `package-lock.json`", "- and 1 more"));
  expect(memory.lastReview?.settingsHash).toBe("");
});

test("stored answers name their comments, and keep a withdrawal even without the summary", async () => {
  const history = JSON.parse(stored("pull-request-conversation-v1.json"));
  const { conversation, memory } = await stateOf(JSON.stringify({ ...history, comments: history.comments.slice(1) }));
  expect(conversation.answers.map(({ to }) => to.replace(/:\d+$/, ""))).toEqual([
    "words:line",
    "review:page",
    "words:page",
  ]);
  expect(memory.findings.map(({ closure }) => closure)).toEqual([
    { status: "refuted", by: "author", reason: expect.stringContaining("numericId") },
    undefined,
  ]);
});

test("the cost is stored with or without a finished review, and the first release's is known to be partial", async () => {
  expect(decodeSummary(stored("summary-cost-v1.txt")).spending).toMatchObject({ costUsd: 0.0125, countsAllRuns: true });
  expect((await stateOf(stored("pull-request-conversation-v1.json"))).spending?.countsAllRuns).toBe(true);
  expect((await stateOf(HISTORY)).spending?.countsAllRuns).toBeUndefined();
});

test("a checkpoint's optional fields open whole", async () => {
  const comments = [{ id: "1", ours: true, createdAt: "", body: stored("pull-request-summary-optional-v1.txt") }];
  const { lastReview, findings } = (await stateOf(JSON.stringify({ comments, threads: [] }))).memory;
  expect(lastReview).toMatchObject({
    hidden: [expect.stringContaining("about hidden")],
    folders: { [pathKey("web/")]: expect.any(String) },
  });
  for (const fields of [
    { rankedWith: [expect.any(String)], finding: expect.objectContaining({ likelihood: 0.1 }) },
    ...[{ proof: "unsettled" }, { digest: expect.any(String) }, { symptoms: [expect.anything()] }].map((some) => ({
      finding: expect.objectContaining(some),
    })),
  ]) {
    expect(findings).toContainEqual(expect.objectContaining(fields));
  }
});
