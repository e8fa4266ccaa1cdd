import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { createRepository } from "../../../test/support/repository.ts";
import { openCommits } from "./commits.ts";

const FILES = {
  ".gitattributes": "*.lock -diff\n",
  "a.lock": "total hidden\n",
  "a/crlf.c": "int total;\r\n\r\nsubtotal(total_1, total);\r\nsubtotal(a.b[0]);\r\n",
  "b.bin": "total\0\n",
  "latin.txt": Buffer.from("caf\xe9 total\n", "latin1"),
  "née.js": "\n\n$total = café + naïve;\n\tlast total",
};

function setUp() {
  const { root, env, git } = createRepository(FILES);
  const head = git("rev-parse", "HEAD");
  const open = () => {
    const source = openCommits({ cwd: root, env }, { base: head, head, trusted: head });
    onTestFinished(() => source.close());
    return source;
  };
  const searchedOften = async () => {
    const source = open();
    for (const text of "abcde") await source.search({ texts: [text], wholeWord: true, maxMatches: 1 });
    return source;
  };
  return { root, git, open, searchedOften };
}

test("later searches need no git, and find what git finds", async () => {
  const { root, open, searchedOften } = setUp();
  const queries = [
    ["total"],
    ["subtotal", "total_1"],
    ["a.b[0]", "$total"],
    ["café"],
    ["na"],
    ["", "x\ny"],
    ["absent"],
  ].flatMap((texts) => [false, true].map((wholeWord) => ({ texts, wholeWord, maxMatches: 50 })));
  const byGit = await Promise.all(queries.map((query) => open().search(query)));
  expect(byGit[1].matches.map(({ path, line }) => `${path}:${line}`)).toEqual([
    "a.lock:1",
    "a/crlf.c:1",
    "a/crlf.c:3",
    "latin.txt:1",
    "née.js:3",
    "née.js:4",
  ]);

  const source = await searchedOften();
  const cutShort = { texts: ["total"], wholeWord: false, maxMatches: 2 };
  rmSync(join(root, ".git"), { recursive: true });
  expect(await Promise.all(queries.map((query) => source.search(query)))).toEqual(byGit);
  expect(await source.search(cutShort)).toEqual({ matches: byGit[0].matches.slice(0, 2), complete: false });
});

test("a later search is still incomplete when a file cannot be read", async () => {
  const { root, git, searchedOften } = setUp();
  const id = git("rev-parse", "HEAD:a/crlf.c");
  rmSync(join(root, ".git/objects", id.slice(0, 2), id.slice(2)));
  const { complete } = await (await searchedOften()).search({ texts: ["subtotal"], wholeWord: true, maxMatches: 9 });
  expect(complete).toBe(false);
});
