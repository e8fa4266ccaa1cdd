import { chmodSync, existsSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { cleanEnvironment, createRepository, scratchFolder } from "../../../test/support/repository.ts";
import { diffCommits } from "./commits.ts";
import { openLocalChange } from "./local-change.ts";

const TEXT = "one\n\ntwo\nthree\nfour\nfive\nsix\nseven\n";
const query = (text, maxMatches = 20) => ({ texts: [text], wholeWord: false, maxMatches });
const refusal = (code, words) => ({ code, message: expect.stringContaining(words) });

async function open({ root, env }, options = {}) {
  const { change, source } = await openLocalChange({ cwd: root, env, ...options });
  onTestFinished(() => source.close());
  return { ...change, source, paths: change.files.map(({ path }) => path) };
}

/** A branch with work at every stage, behind a `main` that has moved on. */
function busyBranch() {
  const repository = createRepository({ "src/a.txt": TEXT, ".gitignore": "*.log\n" });
  const { git, commit, write } = repository;
  const base = git("rev-parse", "HEAD");
  commit({ "later.txt": "later\n" });
  git("switch", "--quiet", "--create", "topic", base);
  const tip = commit({ "committed.txt": "mark committed\n" }, "Do the work");
  write({ "staged.txt": "mark staged\n" });
  git("add", "staged.txt");
  write({ "src/a.txt": `mark\n${TEXT}`, "src/née [1].txt": "mark untracked\n", "x.log": "mark ignored\n" });
  return { ...repository, base, tip };
}

test("each way of choosing reads and searches its own end of the change", async () => {
  const repository = busyBranch();
  const all = ["committed.txt", "src/a.txt", "src/née [1].txt", "staged.txt"];
  for (const [options, paths, found] of [
    [{}, all, all],
    [{ base: "main" }, all, all],
    [{ head: "topic" }, ["committed.txt"], ["committed.txt"]],
    [{ uncommitted: true }, all.slice(1), all],
    [{ staged: true }, ["staged.txt"], ["committed.txt", "staged.txt"]],
    [{ cwd: join(repository.root, "src") }, all, all],
    [{ cwd: join(repository.root, "src"), paths: ["née [1].txt", "../staged.txt"] }, all.slice(2), all],
  ] as const) {
    const change = await open(repository, options);
    expect(change.paths).toEqual(paths);
    expect((await change.source.search(query("mark"))).matches.map(({ path }) => path).sort()).toEqual(found);
    expect(await change.source.read("src/a.txt", "head")).toBe(found === all ? `mark\n${TEXT}` : TEXT);
    expect(await change.source.read("src/a.txt", "base")).toBe(TEXT);
  }
  const change = await open(repository, { head: "topic" });
  expect(change).toMatchObject({ base: repository.base, head: repository.tip, commitMessages: ["Do the work"] });
  expect(change.label).toBe(
    `the merge base with main (${repository.base.slice(0, 7)}) to topic (${repository.tip.slice(0, 7)})`,
  );
  expect(await change.source.search(query("e", 2))).toMatchObject({ matches: { length: 2 }, complete: false });
});

test("the user's git settings change nothing, run nothing, and nothing is written", async () => {
  const repository = busyBranch();
  const { root, git, write } = repository;
  const plain = await open(repository);
  const [spy, ran] = [join(root, ".git/spy"), join(root, ".git/ran")];
  write({
    ".git/spy": `#!/bin/sh\ntouch '${ran}'\n`,
    ".git/order": "staged.txt\n",
    ".git/info/attributes": "* diff=spy\n",
    ".git/config": `${readFileSync(join(root, ".git/config"), "utf8")}
      [diff]\nnoprefix\nmnemonicPrefix\nrelative\nsuppressBlankEmpty\ncontext=9\nalgorithm=patience\nsubmodule=log
      orderFile=.git/order\nexternal=${spy}\n[diff "spy"]\ntextconv=${spy}\ncommand=${spy}\nbinary
      [color]\nui=always\ngrep=always\n[grep]\ncolumn\npatternType=perl\n[log]\nshowSignature\ndecorate
      [core]\nquotePath=false\nfsmonitor=${spy}\nsplitIndex\nignoreStat\n`,
  });
  chmodSync(spy, 0o755);
  const state = () => [readdirSync(join(root, ".git"), { recursive: true }), readFileSync(join(root, ".git/index"))];
  const before = state();
  const env = { ...repository.env, GIT_EXTERNAL_DIFF: spy, GIT_DIFF_OPTS: "-u0", GIT_GLOB_PATHSPECS: "1" };
  const hostile = await open({ root: join(root, "src"), env });
  expect([hostile.files, hostile.commitMessages]).toMatchObject([plain.files, plain.commitMessages]);
  expect(state()).toEqual(before);
  expect(existsSync(ran)).toBe(false);
  git("config", "--unset", "diff.spy.binary");
  expect((await hostile.source.search(query("mark staged"))).matches).toEqual([
    { path: "staged.txt", line: 1, text: "mark staged" },
  ]);
});

test("refuses with the cause", async () => {
  const repository = createRepository({ "a.txt": TEXT });
  for (const [options, code, words] of [
    [{ base: "nope" }, "git", 'Unknown ref "nope"'],
    [{ head: "--output=x" }, "usage", "not a valid ref"],
    [{ base: "a..b" }, "git", "--base and --head"],
    [{ staged: true, base: "main" }, "usage", "--base and --staged"],
    [{ paths: ["typo"] }, "usage", "matches no file"],
    [{ paths: ["../x"] }, "usage", "outside the repository"],
    [{ cwd: scratchFolder() }, "git", "not a git repository"],
    [{ cwd: join(repository.root, "absent") }, "usage", "not a folder"],
    [{ env: { PATH: scratchFolder() } }, "git", "Install it"],
    [{ signal: AbortSignal.abort() }, "interrupted", "Interrupted"],
  ] as const) {
    await expect(open(repository, options)).rejects.toMatchObject(refusal(code, words));
  }
  expect((await open(repository, { paths: ["a.txt"] })).warnings).toMatchObject([{ code: "path-unchanged" }]);
  repository.git("branch", "--move", "one");
  expect((await open(repository)).label).toMatch(/^one /);
  repository.git("branch", "two");
  await expect(open(repository)).rejects.toMatchObject(refusal("git", "--base REF"));
});

test("works before the first commit, and in a linked worktree", async () => {
  const repository = createRepository();
  repository.write({ "a.txt": TEXT });
  const first = await open(repository);
  expect(first).toMatchObject({ base: null, files: [{ path: "a.txt", status: "added", additions: 8 }] });
  expect(await first.source.list("base")).toEqual([]);
  repository.commit();
  const root = join(scratchFolder(), "linked");
  repository.git("worktree", "add", "--quiet", root);
  rmSync(join(root, "a.txt"));
  writeFileSync(join(root, "b.txt"), TEXT);
  const linked = await open({ ...repository, root });
  expect(linked.files).toMatchObject([{ path: "b.txt", oldPath: "a.txt", status: "renamed" }]);
  expect(await linked.source.list("head")).toEqual(["b.txt"]);
});

test("in the middle of a merge, the default branch's work is not the branch's", async () => {
  const repository = createRepository({ "a.txt": "a\n" });
  repository.commit({ "a.txt": "main\n", "theirs.txt": "x\n" });
  repository.git("switch", "--quiet", "--create", "topic", "HEAD~");
  repository.commit({ "a.txt": "topic\n" });
  expect(() => repository.git("merge", "main")).toThrow("merge");
  expect(await open(repository)).toMatchObject({ paths: ["a.txt"], warnings: [{ code: "merge-in-progress" }] });
  await expect(open(repository, { staged: true })).rejects.toMatchObject(refusal("git", "conflicts in a.txt"));
});

test("reads full, bare, shallow and partial clones", async () => {
  const origin = createRepository({ "a.txt": TEXT });
  origin.git("config", "uploadpack.allowFilter", "true");
  origin.git("switch", "--quiet", "--create", "topic");
  origin.commit({ "a.txt": "new\n", "b.txt": "b\n" });
  origin.git("switch", "--quiet", "main");
  const clone = (...flags) => {
    const root = scratchFolder();
    origin.git("clone", "--quiet", ...flags, pathToFileURL(origin.root).href, root);
    return { root, env: origin.env };
  };
  const full = clone();
  origin.git("-C", full.root, "merge", "--quiet", "origin/topic");
  expect(await open(full)).toMatchObject({ paths: ["a.txt", "b.txt"], label: expect.stringMatching(/^origin\/main /) });
  expect(await diffCommits({ cwd: clone("--bare").root, env: origin.env }, "main", "topic")).toHaveLength(2);
  const shallow = clone("--depth=1", "--no-single-branch", "--branch=topic");
  await expect(open(shallow)).rejects.toMatchObject(refusal("git", "--unshallow"));

  for (const flag of ["--depth=1", "--single-branch"]) {
    const narrow = clone(flag, "--branch=topic");
    const { message } = await open(narrow, { base: "main" }).catch((error) => error);
    const [, cure] = /`git (.*)`/.exec(message)!;
    origin.git("-C", narrow.root, ...cure.replaceAll('"', "").split(" "));
    expect(await open(narrow, { base: "main" })).toMatchObject({ paths: ["a.txt", "b.txt"] });
  }

  const partial = clone("--filter=blob:none", "--branch=topic");
  rmSync(join(origin.root, ".git"), { recursive: true });
  const { files, source } = await open(partial, { head: "HEAD" });
  expect(files).toMatchObject([
    { path: "b.txt", additions: 1 },
    { path: "a.txt", unavailable: "unreadable" },
  ]);
  expect(await Promise.all([source.read("a.txt", "base"), source.read("b.txt", "head")])).toEqual([undefined, "b\n"]);
});

test("a source reads only the repository's own text files", async () => {
  const outside = scratchFolder();
  writeFileSync(join(outside, "a.txt"), "private\n");
  const repository = createRepository({
    ".gitignore": ".env\n",
    "dir/a.txt": "a\n",
    "a.bin": "\0",
    "big.txt": TEXT.repeat(9000),
  });
  symlinkSync(join(outside, "a.txt"), join(repository.root, "link"));
  repository.commit({ ".env": "private\n" });
  rmSync(join(repository.root, "dir"), { recursive: true });
  symlinkSync(outside, join(repository.root, "dir"));
  const { source } = await open(repository);
  for (const path of ["link", ".env", ".git/config", "a.bin", "dir", "../x", join(outside, "a.txt"), "big.txt\nHEAD"]) {
    expect(await Promise.all([source.read(path, "head"), source.read(path, "base")]), path).toEqual([
      undefined,
      undefined,
    ]);
  }
  expect(await source.read("dir/a.txt", "head")).toBeUndefined();
  expect(await source.read("big.txt", "base")).toBe(TEXT.repeat(9000));
  expect((await source.search(query("private"))).matches).toEqual([]);
});

test("a diff file takes context only from files that match it", async () => {
  const repository = createRepository({ "a.txt": TEXT, "b.txt": TEXT, "c.txt": "c\n" });
  repository.commit({ "a.txt": `mark\n${TEXT}`, "b.txt": `mark\n${TEXT}` }, "Add marks");
  repository.write({ "b.txt": "mark, but different\n" });
  const { source, warnings, commitMessages } = await open(repository, {
    diff: repository.git("format-patch", "--stdout", "-1"),
  });
  expect(commitMessages).toEqual(["Add marks"]);
  expect(warnings).toMatchObject([refusal("diff-mismatch", "for b.txt,")]);
  expect(await Promise.all(["a.txt", "b.txt", "c.txt"].map((path) => source.read(path, "base")))).toEqual([
    TEXT,
    undefined,
    "c\n",
  ]);
  expect(await source.search(query("mark"))).toMatchObject({ matches: [{ path: "a.txt" }], complete: false });
});

test("a diff file needs no git, and its paths lead nowhere outside the folder", async () => {
  const { root, write } = createRepository();
  write({ "in/a.txt": "new\nrest\n", "in/other.txt": "x\n", "out.txt": "new\nprivate\n" });
  const paths = ["a.txt", "../out.txt", join(root, "out.txt")];
  const diff = paths.map((path) => `--- ${path}\n+++ ${path}\n@@ -1 +1 @@\n-old\n+new\n`).join("");
  const { source } = await open({ root: join(root, "in"), env: cleanEnvironment({ PATH: scratchFolder() }) }, { diff });
  const texts = await Promise.all([...paths, "other.txt"].map((path) => source.read(path, "base")));
  expect(texts).toEqual(["old\nrest\n", undefined, undefined, undefined]);
});

test("searches text that .gitattributes calls binary, and no true binary", async () => {
  const repository = createRepository({ ".gitattributes": "*.js -diff\n", "a.js": "\nmark\n", "b.png": "mark\0" });
  repository.write({ "untracked.js": "mark\n" });
  const inA = { path: "a.js", line: 2, text: "mark" };
  for (const [options, matches] of [
    [{ head: "HEAD" }, [inA]],
    [{ staged: true }, [inA]],
    [{}, [inA, { path: "untracked.js", line: 1, text: "mark" }]],
  ]) {
    const { source } = await open(repository, options);
    expect(await source.search(query("mark"))).toEqual({ matches, complete: true });
  }
});
