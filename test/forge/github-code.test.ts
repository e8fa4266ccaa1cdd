import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { describe, expect, onTestFinished, test } from "vitest";
import { openForge } from "../../src/adapters/forge/open.ts";
import { startGitHub } from "../support/github/server.ts";
import { cleanEnvironment, scratchFolder } from "../support/repository.ts";
import { numbered } from "./driver.ts";

async function readContents(pull, options = {}) {
  const forge = await openForge(pull.target, { env: cleanEnvironment(), sleep: async () => {}, ...options });
  const contents = await forge.readContents(await forge.readPullRequest());
  onTestFinished(() => contents.source.close());
  return { ...contents, forge };
}

const manyFiles = (count) => Object.fromEntries(Array.from({ length: count }, (_, n) => [`f${n}.ts`, "same();\n"]));
const everyFileIn = (folder) =>
  readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => `${name}: ${readFileSync(join(parentPath, name), "latin1")}`);

describe("whatever the checkout, the source is the pull request's head", () => {
  const BASE = {
    "ours.ts": numbered("o", 20, { 15: "needle" }),
    "both.ts": numbered("b", 20, { 15: "needle" }),
    "theirs.ts": numbered("t", 20, { 15: "needle" }),
    "moved.ts": numbered("m", 20, { 15: "needle" }),
    "dropped.ts": "needle\r\nwindows\r\n",
    "still.ts": "needles\nneedle\n",
    "rules.md": "old\n",
  };
  const OURS = {
    "ours.ts": `first\n${BASE["ours.ts"]}`,
    "both.ts": numbered("b", 20, { 15: "needle", 18: "ours" }),
    "added.ts": "a needle\n",
    "rules.md": "the pull request's\n",
  };
  const THEIRS = {
    "both.ts": `one\ntwo\n${BASE["both.ts"]}`,
    "theirs.ts": `one\ntwo\n${BASE["theirs.ts"]}`,
    "moved.ts": null,
    "elsewhere.ts": BASE["moved.ts"],
    "dropped.ts": null,
    "later.ts": "needle and more\n",
  };
  const HEAD = { ...BASE, ...OURS };

  test.each([
    ["merge", { complete: true, downloads: ["both.ts", "rules.md"] }],
    ["base", { complete: true, downloads: [] }],
    ["head", { complete: true, downloads: ["later.ts", "rules.md"] }],
    ["full", { complete: true, downloads: [] }],
    ["none", { complete: false, downloads: [...Object.keys(BASE), "elsewhere.ts", "later.ts"] }],
  ])("%s", async (kind, { complete, downloads }) => {
    const github = await startGitHub({ files: BASE });
    const pull = github.openPullRequest({ files: OURS });
    github.commitToBase(THEIRS);
    const checkout = kind === "none" ? undefined : pull.checkout(kind).root;
    const before = checkout && everyFileIn(checkout);
    const { source } = await readContents(pull, { checkout });

    for (const path of [...Object.keys(HEAD), "later.ts", "elsewhere.ts"]) {
      expect([await source.read(path, "head"), await source.read(path, "base")], path).toEqual([
        HEAD[path],
        BASE[path],
      ]);
    }
    expect(await source.read("rules.md", "trusted")).toBe("old\n");
    expect(await source.read("later.ts", "trusted")).toBe(THEIRS["later.ts"]);
    expect(await source.read(".reticle.yaml", "trusted")).toBeUndefined();
    expect(await source.list("head")).toEqual(Object.keys(HEAD).sort());
    expect(await source.list("base")).toEqual(Object.keys(BASE).sort());

    const result = await source.search({ texts: ["needle"], wholeWord: true, maxMatches: 50 });
    const unchanged = complete ? ["dropped.ts:1", "moved.ts:15", "still.ts:2", "theirs.ts:15"] : [];
    expect(result.complete).toBe(complete);
    expect(result.matches.map(({ path, line }) => `${path}:${line}`).sort()).toEqual(
      ["added.ts:1", "both.ts:15", "ours.ts:16", ...unchanged].sort(),
    );
    const asked = github.requests.flatMap(({ path }) => path.split("/contents/").slice(1));
    expect(new Set(asked)).toEqual(new Set(downloads));
    expect(checkout && everyFileIn(checkout)).toEqual(before);
  });
});

test("a merge commit that GitHub did not make is not believed", async () => {
  const github = await startGitHub({ files: { "rules.md": "true\n" } });
  const pull = github.openPullRequest({ files: { "a.ts": "a\n" } });
  const { git, branches } = github.repository;
  const tree = `${github.repository.commit("other", { "rules.md": "forged\n" })}^{tree}`;
  const checkout = github.repository.clone(
    git("commit-tree", tree, "-p", branches.main, "-p", pull.head, "-m", "Merge"),
  );
  const { source } = await readContents(pull, { checkout: checkout.root });
  expect(await source.read("rules.md", "trusted")).toBe("true\n");
});

test("a stacked pull request's rules come from the default branch, and a symlink is not followed", async () => {
  const github = await startGitHub({ files: { "rules.md": "main\n", ".env": "secret\n" } });
  github.commitToBase({ "rules.md": "parent\n", "link.ts": { linkTo: ".env" } }, "parent");
  const pull = github.openPullRequest({ base: "parent", files: { "a.ts": "a\n" } });
  const { source, files } = await readContents(pull, { checkout: pull.checkout("merge").root });
  expect(files).toMatchObject([{ path: "a.ts" }]);
  expect(await source.read("rules.md", "trusted")).toBe("main\n");
  expect(await (await readContents(pull)).source.read("link.ts", "head")).toBeUndefined();
});

test("a merged pull request still shows its own changes", async () => {
  const github = await startGitHub();
  const pull = github.openPullRequest({ files: { "a.ts": "a\n" } });
  github.commitToBase({ "b.ts": "b\n" });
  pull.merge();
  expect((await readContents(pull)).files).toMatchObject([{ path: "a.ts" }]);
});

test("past 300 files the list is paged, the comparison unusable, and the rest counted", async () => {
  const github = await startGitHub({ limits: { listedFiles: 305 } });
  const pull = github.openPullRequest({ files: manyFiles(310) });
  const { files, unlistedFiles, forge } = await readContents(pull);
  expect([files.length, unlistedFiles]).toEqual([305, 5]);
  expect(await forge.compare(github.repository.branches.main, pull.head)).toEqual({ kind: "unusable" });

  const held = github.inject({ at: ({ query }) => query.page === "2", kind: "hold" });
  const reading = readContents(pull);
  await held.reached;
  pull.push({ "f0.ts": "changed\n" });
  held.release();
  await expect(reading).rejects.toThrow("changed while it was being read");
});

test("a withheld patch is rebuilt as git gives it, or marked unavailable", async () => {
  const files = { "a.ts": numbered("a", 40), "gone.ts": numbered("g", 3), "lost.ts": numbered("l", 3) };
  const github = await startGitHub({ files });
  const changes = {
    "a.ts": numbered("a", 40, { 2: "two", 30: "x\ny" }),
    "gone.ts": null,
    "new.txt": "new\n".repeat(9),
  };
  const pull = github.openPullRequest({ files: { ...changes, "empty.ts": "", "lost.ts": numbered("l", 4) } });
  const withPatches = (await readContents(pull)).files;

  Object.assign(github.limits, { patchBytes: 10, inlineContentBytes: 100 });
  github.inject({ at: /contents\/lost/, times: Infinity });
  const lost = { hunks: [], addedRanges: [], unavailable: "unreadable" };
  expect((await readContents(pull)).files).toEqual(
    withPatches.map((file) => ({
      ...file,
      hunks: file.hunks.map((hunk) => ({ ...hunk, heading: "" })),
      ...(file.path === "lost.ts" && lost),
    })),
  );
});

test("a tree too large to list still shows the root's files, and hides no other", async () => {
  const files = { "A/a.ts": "a", "B/b.ts": "b", "REVIEW.md": "rules" };
  const github = await startGitHub({ files, limits: { treeEntries: 1 } });
  const { source } = await readContents(github.openPullRequest({ files: { "c.ts": "c" } }));
  expect(await source.list("trusted")).toEqual(["REVIEW.md", "A/a.ts"]);
  expect(await source.read("B/b.ts", "trusted")).toBe("b");
});

test("a partial clone is not made to fetch", async () => {
  const github = await startGitHub();
  const pull = github.openPullRequest({ files: { "a.ts": "a\n" } });
  github.repository.git("config", "uploadpack.allowFilter", "true");
  const checkout = scratchFolder();
  github.repository.git(
    "clone",
    "--quiet",
    "--filter=blob:none",
    "--no-checkout",
    pathToFileURL(github.repository.root).href,
    checkout,
  );
  const before = everyFileIn(checkout);
  expect(await (await readContents(pull, { checkout })).source.read("README.md", "trusted")).toBe("# Widgets\n");
  expect(everyFileIn(checkout)).toEqual(before);
});

test("a file that cannot be fetched does not pass for an absent one", async () => {
  const github = await startGitHub({ files: { ".reticle.yaml": "failOnSeverity: high\n" } });
  const { source } = await readContents(github.openPullRequest({ files: { "a.ts": "a\n" } }));
  github.inject({ at: /contents|trees/, times: Infinity });
  await expect(source.read(".reticle.yaml", "trusted")).rejects.toMatchObject({ code: "forge" });
  github.clearFaults();
  expect(await source.read(".reticle.yaml", "trusted")).toBe("failOnSeverity: high\n");
});

test("workers share an object cache, which never holds the token", async () => {
  const github = await startGitHub({ files: { "far.ts": "needle\n" } });
  const pulls = ["a.ts", "b.ts", "c.ts"].map((path) => github.openPullRequest({ files: { [path]: `${path}\n` } }));
  const objectCache = join(scratchFolder(), "objects");
  const all = await Promise.all(pulls.map((pull) => readContents(pull, { objectCache })));
  for (const { source } of all) {
    const result = await source.search({ texts: ["needle"], wholeWord: true, maxMatches: 5 });
    expect(result).toMatchObject({ matches: [{ path: "far.ts" }], complete: true });
  }

  const first = pulls[0].head;
  const requestsBefore = github.requests.length;
  expect(await all[0].forge.compare(first, pulls[0].push({ "d.ts": "d\n" }))).toMatchObject({
    files: [{ path: "d.ts" }],
  });
  expect(github.requests).toHaveLength(requestsBefore);
  expect(readdirSync(objectCache)).toHaveLength(1);
  expect(everyFileIn(objectCache).join()).not.toMatch(new RegExp(`${github.token}|Basic`));
});

test("a fetch keeps the git settings that the environment holds, beside its own", async () => {
  const github = await startGitHub();
  const pull = github.openPullRequest({ files: { "a.ts": "a\n" } });
  const env = cleanEnvironment({
    GIT_CONFIG_COUNT: "1",
    GIT_CONFIG_KEY_0: "http.userAgent",
    GIT_CONFIG_VALUE_0: "the user's",
  });
  await readContents(pull, { env, objectCache: scratchFolder() });
  expect(github.gitRequests.at(-1)).toMatchObject({
    method: "POST",
    headers: { "user-agent": "the user's", authorization: expect.stringMatching(/^Basic /) },
  });
});
