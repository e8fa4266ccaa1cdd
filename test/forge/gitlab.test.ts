import { expect, test } from "vitest";
import { openForge } from "../../src/adapters/forge/open.ts";
import { startGitLab } from "../support/gitlab/server.ts";
import { numbered } from "./driver.ts";

async function setUp(files, limits = {}) {
  const gitlab = await startGitLab({ files: { "a.ts": numbered("a", 20) }, limits });
  const pull = gitlab.openPullRequest({ files });
  return { gitlab, pull, forge: await openForge(pull.target, { env: {} }) };
}

test("pages the diffs, rebuilds one that is too large, and counts what is past the limit", async () => {
  const many = Object.fromEntries(Array.from({ length: 40 }, (_, n) => [`f${n}.ts`, `${n}\n`]));
  const { forge } = await setUp(
    { ...many, "a.ts": numbered("a", 20, { 5: "five" }) },
    { diffFiles: 35, patchBytes: 50 },
  );
  const { files, unlistedFiles } = await forge.readContents(await forge.readPullRequest());
  expect([files.length, unlistedFiles]).toEqual([35, 1]);
  expect(files[0]).toMatchObject({ path: "a.ts", addedRanges: [[5, 5]] });
});

test("a comment on a renamed file sits on the version that was reviewed, though a push came since", async () => {
  const { pull, forge } = await setUp({ "a.ts": null, "b.ts": `new\n${numbered("a", 20)}` });
  const { head } = pull;
  pull.push({ "b.ts": numbered("a", 20) });
  const on = (endLine) => ({
    path: "b.ts",
    oldPath: "a.ts",
    side: "RIGHT",
    endLine,
    unchangedOldLine: endLine - 1,
    body: "Bug",
  });
  expect(await forge.createReview({ head, body: "", comments: [on(2), on(15)] })).toMatchObject({ reason: "invalid" });
  expect(pull.threads).toMatchObject([{ position: { head_sha: head, new_line: 2, old_line: 1 } }]);
});

test("a thread that a push resolved has no resolver, unlike one that the pusher resolved before or after", async () => {
  const { gitlab, pull, forge } = await setUp({ "b.ts": "b\n" });
  const comment = { path: "b.ts", oldPath: "b.ts", side: "RIGHT", endLine: 1, body: "Bug" };
  await forge.createReview({ head: pull.head, body: "", comments: [comment, comment, comment] });
  const [before, byPush, after] = pull.threads;

  pull.resolve(before, "author");
  gitlab.state.nowMs += 60_000;
  for (const thread of [before, byPush]) pull.outdate(thread, "author", { resolves: true });
  pull.outdate(after, "author", { resolves: false });
  gitlab.state.nowMs += 5_000;
  pull.resolve(after, "author");

  expect((await forge.readHistory()).threads).toMatchObject([
    { resolved: true, resolvedBy: { login: "author" } },
    { resolved: true, resolvedBy: undefined },
    { resolved: true, resolvedBy: { login: "author" } },
  ]);
});

test("a tree that GitLab does not list hides no settings", async () => {
  const { gitlab, forge } = await setUp({ "b.ts": "b\n" });
  gitlab.inject({ at: /repository\/tree/, status: 404, times: Infinity });
  const { source } = await forge.readContents(await forge.readPullRequest());
  expect(await source.list("trusted")).toEqual([]);
  expect(await source.read("a.ts", "trusted")).toBe(numbered("a", 20));
});

test("a Reporter may not dismiss, a Developer may, and a read-only token may not post", async () => {
  const { gitlab, forge } = await setUp({ "b.ts": "b\n" });
  expect([await forge.canWrite("reporter"), await forge.canWrite("author")]).toEqual([false, true]);
  gitlab.state.tokens[gitlab.token].scope = "read_api";
  expect(await forge.createComment("No")).toMatchObject({ outcome: "rejected", reason: "forbidden" });
});

test("suggestions reach up from the comment's line, as far as GitLab allows", async () => {
  const { dialect } = await openForge(
    { forge: "gitlab", apiUrl: "https://example.com/api/v4", token: "t", repository: "g/r", number: 1 },
    { env: {} },
  );
  expect([3, 101, 102].map((lines) => dialect.suggestionTag(lines))).toEqual([
    "suggestion:-2+0",
    "suggestion:-100+0",
    undefined,
  ]);
  expect(dialect.linkTo({ commit: "abc", path: "a (1).ts", startLine: 3, endLine: 5 })).toBe(
    "https://example.com/g/r/-/blob/abc/a%20%281%29.ts#L3-5",
  );
});

test("a confidential issue is not read", async () => {
  const { gitlab, forge } = await setUp({ "b.ts": "b\n" });
  expect(await forge.readIssue(gitlab.openIssue({ title: "A hole", confidential: true }))).toBeUndefined();
});
