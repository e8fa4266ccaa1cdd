import { readFileSync } from "node:fs";
import { describe, expect, onTestFinished, test } from "vitest";
import { openForge } from "../src/adapters/forge/open.ts";
import { runPlan } from "../src/entry/run/local.ts";
import { openLocalChange } from "../src/adapters/git/local-change.ts";
import { createCodebase } from "../src/code/context/codebase.ts";
import { renderExcerpt } from "../src/code/context/excerpt.ts";
import { loadGuidelines } from "../src/code/context/guidelines.ts";
import { answerLookup } from "../src/code/context/lookups.ts";
import { trySuggestion } from "../src/code/context/suggestion.ts";
import { locateQuote } from "../src/code/diff/locate.ts";
import { mapRange } from "../src/code/diff/map-range.ts";
import { parseDiff } from "../src/code/diff/parse.ts";
import { renderDiff, renderedBytes } from "../src/code/diff/render.ts";
import { sliceDiff } from "../src/code/diff/slice.ts";
import { versionOn } from "../src/code/diff/versions.ts";
import { runChecks } from "../src/review/checks/run.ts";
import { startGitHub } from "./support/github/server.ts";
import { startGitLab } from "./support/gitlab/server.ts";
import { cleanEnvironment, createRepository, scratchFolder } from "./support/repository.ts";

async function local(options) {
  const { change, source } = await openLocalChange(options);
  onTestFinished(() => source.close());
  return { ...change, source };
}

const onForge = (start, checkout?) => async (before, after) => {
  const server = await start({ files: before });
  const pull = server.openPullRequest({ files: after });
  const forge = await openForge(pull.target, {
    env: cleanEnvironment(),
    checkout: checkout && pull.checkout(checkout).root,
  });
  const contents = await forge.readContents(await forge.readPullRequest());
  onTestFinished(() => contents.source.close());
  return { ...contents, compare: () => forge.compare(contents.mergeBase, pull.head) };
};

function diffOf(before, after) {
  const { root, env, git, commit } = createRepository(before);
  commit(after);
  git("diff", "HEAD~", "--output=.git/change.diff");
  return { cwd: root, env, diff: readFileSync(`${root}/.git/change.diff`) };
}

const WAYS = {
  "the working tree"(before, after) {
    const { root, env, write } = createRepository(before);
    write(after);
    return local({ cwd: root, env });
  },
  "a diff file": (before, after) => local(diffOf(before, after)),
  "GitHub's API": onForge(startGitHub),
  "GitLab's API": onForge(startGitLab),
  "a pull request's checkout": onForge(startGitHub, "merge"),
};

const utf16 = (text) => Buffer.from(`\uFEFF${text}`, "utf16le");
const code = (file) => renderDiff(file).match(/^[-+ ]\d+ .*/gm) ?? [];
const locate = (quote, { files, source }, path) =>
  locateQuote(
    { quote, side: "RIGHT", startLine: undefined, endLine: undefined },
    { file: files.find((file) => file.path === path), read: () => source.read(path, "head") },
  );

function notebook(run, line, indent = 1) {
  const outputs = [{ data: { "image/png": `IMAGE${run}`.repeat(500) }, text: Array(run).fill("printed rate\n") }];
  const cell = (source) => ({ cell_type: "code", execution_count: run, metadata: {}, outputs, source });
  const cells = [cell(["import os\n", "rate = 2"]), cell(['name = "a"\n', `${line}\n`, "print(total)"])];
  return `${JSON.stringify({ cells, metadata: {}, nbformat: 4 }, null, indent)}\n`;
}
const [OLD_LINE, NEW_LINE] = ['total = rate * row["n"]', 'total = rate / row["n"]'];
const lineOf = (json, line) => json.split("\n").findIndex((text) => text.includes(line.slice(0, 14))) + 1;

describe.each(Object.entries(WAYS))("through %s", (way, open) => {
  test("text with a byte-order mark reads as its twin", async () => {
    const versions = (text) => ({
      "twin.sql": text,
      "marked.sql": `\uFEFF${text}`,
      "little.sql": utf16(text),
      "big.sql": utf16(text).swap16(),
    });
    const [before, after] = ["USE café;\r\nDELETE FROM t WHERE id = 1;\r\n", "USE café;\r\nDELETE FROM t;\r\n"];
    const { files, source } = await open(versions(before), { ...versions(after), "a.bin": Buffer.from("a\0b") });
    const texts = files.filter(({ binary }) => !binary);
    expect(texts.map(({ path }) => path).sort()).toEqual(Object.keys(versions("")).sort());
    for (const file of texts) {
      expect(code(file), file.path).toEqual([" 1 USE café;", "-2 DELETE FROM t WHERE id = 1;", "+2 DELETE FROM t;"]);
      expect([await source.read(file.path, "base"), await source.read(file.path, "head")]).toEqual([before, after]);
    }
    const { matches } = await source.search({ texts: ["DELETE"], wholeWord: true, maxMatches: 9 });
    expect(matches).toHaveLength(4);
  });

  test("a search finds what an unchanged UTF-16 file holds, or is not complete", async () => {
    const before = { "little.sql": utf16("--\nEXEC pay;\n"), "big.sql": utf16("EXEC pay;\n").swap16(), a: "1\n" };
    const { source } = await open(before, { a: "2\n" });
    const { matches, complete } = await source.search({ texts: ["pay"], wholeWord: true, maxMatches: 9 });
    const places = matches.map(({ path, line }) => `${path}:${line}`);
    expect([places, complete]).toEqual(way.endsWith("API") ? [[], false] : [["big.sql:1", "little.sql:2"], true]);
  });

  test("a change of line ending, or of a byte that is not UTF-8, shows", async () => {
    const latin1 = (text) => Buffer.from(text, "latin1");
    const { files } = await open({ a: latin1("café\n"), b: "run\n" }, { a: latin1("cafè\n"), b: "run\r\n" });
    expect(files.map(code)).toEqual([
      ["-1 caf\uFFFD ⟨note: not UTF-8, bytes 0xE9⟩", "+1 caf\uFFFD ⟨note: not UTF-8, bytes 0xE8⟩"],
      ["-1 run", "+1 run ⟨note: ends in CRLF⟩"],
    ]);
  });

  test("linked guidelines are followed inside the trusted tree", async () => {
    const { source } = await open(
      {
        "AGENTS.md": { linkTo: "docs/rules.md" },
        "CLAUDE.md": { linkTo: "AGENTS.md" },
        "REVIEW.md": { linkTo: "../outside.md" },
        ".cursorrules": { linkTo: ".env" },
        ".cursor": { linkTo: "tools" },
        "tools/BUGBOT.md": "Folder rule\n",
        "docs/rules.md": "Linked rule\n",
        ".env": "Secret rule\n",
      },
      { "a.js": "run();\n" },
    );
    const { general, warnings } = await loadGuidelines(source, ["a.js"], 4000);
    expect(general.match(/\w+ rule/g)).toEqual(["Linked rule", "Folder rule"]);
    expect(warnings).toMatchObject([{ message: expect.stringContaining("not read: .cursorrules, REVIEW.md.") }]);
  });

  test("a change to a linked guideline does not count yet", async () => {
    const before = { "AGENTS.md": { linkTo: "rules.md" }, "rules.md": "Old rule\n" };
    const { source } = await open(before, { "rules.md": "New rule\n" });
    expect((await loadGuidelines(source, ["rules.md"], 4000)).general).not.toContain("New rule");
  });

  test("a notebook is the source of its cells, on the file's lines", async () => {
    const [before, after] = [notebook(1, OLD_LINE), notebook(3, NEW_LINE)];
    const change = await open(
      { "a.ipynb": before, "rerun.ipynb": before },
      { "a.ipynb": after, "rerun.ipynb": notebook(2, OLD_LINE) },
    );
    const [was, is] = [lineOf(before, OLD_LINE), lineOf(after, NEW_LINE)];
    const expected = [` ${is - 1} name = "a"`, `-${was} ${OLD_LINE}`, `+${is} ${NEW_LINE}`, ` ${is + 1} print(total)`];
    expect(change.files.map(code)).toEqual([expected, []]);
    expect(((await change.compare?.()) ?? change).files.map(code)).toEqual([expected, []]);
    expect(await locate(NEW_LINE, change, "a.ipynb")).toMatchObject({ startLine: is, inDiff: true });
    expect(mapRange(change.files[1], [was, was], "LEFT")).toEqual({ range: [was + 2, was + 2], touched: false });

    const codebase = createCodebase(change.source, change.files);
    for (const lookup of [
      { kind: "search", query: "rate" },
      { kind: "read", query: "a.ipynb" },
    ] as const) {
      const answer = JSON.stringify(await answerLookup(codebase, lookup, { nearPath: "a.ipynb", maxBytes: 9000 }));
      expect(answer).toContain("rate = 2");
      expect(answer).not.toMatch(/IMAGE|printed/);
    }
    const place = { path: "a.ipynb", side: "RIGHT", startLine: is, endLine: is, snippet: NEW_LINE } as const;
    expect(await trySuggestion(codebase, place, OLD_LINE)).toBeNull();
  });
});

test.each([0, 1, 2])("a diff alone shows the edit to a notebook that is indented by %i", async (indent) => {
  const [before, after] = [notebook(1, OLD_LINE, indent), notebook(3, NEW_LINE, indent)];
  const change = await local({ ...diffOf({ "a.ipynb": before }, { "a.ipynb": after }), cwd: scratchFolder() });
  const [file] = change.files;
  expect(code(file)).toContain(`+${lineOf(after, NEW_LINE)} ${NEW_LINE}`);
  expect(renderDiff(file)).not.toMatch(/IMAGE|printed/);
  expect(renderedBytes(file)).toBeGreaterThanOrEqual(Buffer.byteLength(renderDiff(file)));
  expect(await locate(NEW_LINE, change, "a.ipynb")).toMatchObject({ startLine: lineOf(after, NEW_LINE) });
});

test("a notebook's long outputs take no room from the code around a line", async () => {
  const after = notebook(2000, NEW_LINE);
  const { files, source } = await WAYS["the working tree"]({ "b.txt": "" }, { "a.ipynb": after });
  const lookup = { kind: "read", query: `a.ipynb:${lineOf(after, NEW_LINE)}` } as const;
  const { excerpts } = await answerLookup(createCodebase(source, files), lookup, {
    nearPath: "a.ipynb",
    maxBytes: 500,
  });
  const shown = renderExcerpt(excerpts[0]);
  expect(shown).toMatch(/import os[^]*print\(total\)/);
  expect(Buffer.byteLength(shown)).toBeLessThanOrEqual(500);
});

test("a token that a notebook prints is reported, though no model sees outputs", async () => {
  const before = notebook(1, OLD_LINE);
  const after = before.replace("printed rate", `ghp_${"aB3dE5gH7jK9mN1pQ2sT4vW6yZ8cF0hJ2lM4"}`);
  const { files, source } = await WAYS["the working tree"]({ "a.ipynb": before }, { "a.ipynb": after });
  expect(files[0].hunks).toEqual([]);
  expect(await runChecks({ files, wholeDiff: files, source })).toMatchObject([{ ruleId: "security/added-secret" }]);
});

test("a notebook that is no longer JSON is shown as it is", async () => {
  const before = notebook(1, OLD_LINE);
  const after = before.replace(' "nbformat"', '<<<<<<< HEAD\n "nbformat"');
  const { files } = await WAYS["the working tree"]({ "a.ipynb": before }, { "a.ipynb": after });
  expect(renderDiff(files[0])).toContain("<<<<<<< HEAD");
});

test("UTF-16 is decoded even where .gitattributes tells git that it is text", async () => {
  const before = { ".gitattributes": "*.sql diff\n", "a.sql": utf16("old\n") };
  const { files } = await WAYS["the working tree"](before, { "a.sql": utf16("new\n") });
  expect(files.map(code)).toEqual([["-1 old", "+1 new"]]);
});

test("UTF-16 text that a diff does not show, and the working tree does not hold, is unreadable", async () => {
  const { diff } = diffOf({ "a.sql": utf16("old\n") }, { "a.sql": utf16("new\n") });
  const { root, env } = createRepository({ "a.sql": utf16("old\n") });
  expect((await local({ cwd: root, env, diff })).files).toMatchObject([{ binary: false, unavailable: "unreadable" }]);
});

test("a changed line never looks unchanged, and a quote of it is found either way", async () => {
  const cases = {
    crlf: ["run a\n", "run a\r\n", "CRLF"],
    newline: ["run a\n", "run a", "no newline"],
    latin1: [Buffer.from("run café\n", "latin1"), Buffer.from("run cafè\n", "latin1"), "0xE8"],
    zeroWidth: ["run admin\n", "run ad\u200Bmin\n", "U+200B at column 7"],
    noBreak: ["run a\n", "run\u00A0a\n", "U+00A0"],
    mark: ["#!/bin/sh\n", "\uFEFF#!/bin/sh\n", "U+FEFF"],
    blank: ["run \\\n", "run \\ \n", "1 trailing blank"],
    decomposed: ["run é\n", "run e\u0301\n", "decomposed"],
  };
  const side = (index) => Object.fromEntries(Object.entries(cases).map(([path, texts]) => [path, texts[index]]));
  const change = await WAYS["the working tree"](side(0), side(1));
  expect(change.files).toHaveLength(Object.keys(cases).length);
  for (const file of change.files) {
    const added = code(file)[1]!;
    expect(added).toContain(cases[file.path][2]);
    expect(code(sliceDiff(file, () => true, 0))).toEqual(code(file));
    expect(renderedBytes(file)).toBeGreaterThanOrEqual(Buffer.byteLength(renderDiff(file)));
    for (const quote of [added, added.slice(3), cases[file.path][1].toString().replace("\u200B", "")]) {
      expect(await locate(quote, change, file.path), quote).toMatchObject({ side: "RIGHT", startLine: 1 });
    }
  }
});

test("a hunk is applied only where it says", () => {
  const [file] = parseDiff("--- a\n+++ a\n@@ -2 +2 @@\n-old\n+new\n");
  expect(versionOn("RIGHT", file, "one\nold\nthree\n")).toBe("one\nnew\nthree\n");
  expect(versionOn("RIGHT", file, "one\ntwo\nold\n")).toBeUndefined();
});

test("what lies in a submodule is called unread, not absent", async () => {
  const library = createRepository({ "pay.js": "export const pay = 1;\n" });
  const { root, env, git, commit, write } = createRepository({ "a.js": "pay();\n" });
  git("-c", "protocol.file.allow=always", "submodule", "--quiet", "add", library.root, "lib");
  commit();
  expect((await local({ cwd: root, env })).warnings).toEqual([]);
  write({ "lib/pay.js": "export const pay = 2;\n" });
  const { files, source, warnings } = await local({ cwd: root, env });
  expect(warnings).toMatchObject([{ code: "submodule-edits", message: expect.stringContaining(": lib.") }]);

  const noteOf = async (kind, query) =>
    (await answerLookup(createCodebase(source, files), { kind, query }, { nearPath: "a.js", maxBytes: 4000 })).note;
  expect(await noteOf("read", "lib/pay.js:1-5")).toMatch(/^Not read: .*submodule lib/);
  expect(await noteOf("definition", "pay")).toMatch(/^Submodules were not read.*lib/);
  expect(await noteOf("read", "library/pay.js")).toMatch(/^Not found/);
});

test("a submodule's pointer is excluded, whether it is added or moved", async () => {
  const { root, env, git } = createRepository({ "a.js": "pay();\n" });
  for (const digit of ["1", "2"]) {
    git("update-index", "--add", "--cacheinfo", `160000,${digit.repeat(40)},lib`);
    const { files } = await runPlan({ cwd: root, env, staged: true });
    expect(files).toMatchObject([{ path: "lib", outcome: "excluded", reason: "submodule" }]);
    git("commit", "--quiet", "--message", "Move the library");
  }
});

test("an empty diff is called empty", async () => {
  const { warnings } = await local({ cwd: scratchFolder(), env: cleanEnvironment(), diff: "\n" });
  expect(warnings).toMatchObject([{ code: "empty-diff" }]);
});
