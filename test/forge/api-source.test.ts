import fc from "fast-check";
import { expect, test } from "vitest";
import { openForge } from "../../src/adapters/forge/open.ts";
import { startGitHub } from "../support/github/server.ts";
import { cleanEnvironment } from "../support/repository.ts";
import { numbered } from "./driver.ts";

const NAMES = ["a", "b", "c"];
const BASE = Object.fromEntries(NAMES.map((name) => [name, numbered(name, 30)]));

const edit = fc.record({
  action: fc.constantFrom("keep", "splice", "splice", "rename", "delete", "add"),
  at: fc.nat(12),
  removed: fc.nat(2),
  added: fc.array(fc.constantFrom("needle", "", "-- a", "crlf\r", "é"), { maxLength: 3 }),
});
const edits = fc.array(edit, { minLength: NAMES.length, maxLength: NAMES.length });

/** The two sides edit different halves of a file, so that most of their changes merge. */
function filesFor(side, offset, changes) {
  const entries = changes.flatMap(({ action, at, removed, added }, index) => {
    const name = NAMES[index];
    const text = BASE[name]
      .split("\n")
      .toSpliced(offset + at, removed, ...added)
      .join("\n");
    const [own, moved, gone] = [
      [name, text],
      [side + name, text],
      [name, null],
    ];
    return { keep: [], splice: [own], rename: [gone, moved], delete: [gone], add: [moved] }[action];
  });
  return Object.fromEntries(entries);
}

test("a source pieced together from patches and a nearby commit agrees with git", { timeout: 0 }, async () => {
  const property = fc.asyncProperty(edits, edits, fc.constantFrom("merge", "base"), async (ours, theirs, kind) => {
    const github = await startGitHub({ files: BASE });
    const pull = github.openPullRequest({ files: filesFor("ours-", 0, ours) });
    const upstream = filesFor("theirs-", 16, theirs);
    const tip = github.commitToBase(upstream);
    fc.pre(github.repository.testMerge(tip, pull.head) !== undefined);

    const forge = await openForge(pull.target, { env: cleanEnvironment(), checkout: pull.checkout(kind).root });
    const { source, mergeBase } = await forge.readContents(await forge.readPullRequest());
    const { tree, blob } = github.repository;
    const filesAt = (commit) => Object.fromEntries(tree(commit).map(({ path, sha }) => [path, blob(sha).toString()]));
    const paths = NAMES.flatMap((name) => [name, `ours-${name}`, `theirs-${name}`]);
    try {
      for (const [revision, commit] of Object.entries({ head: pull.head, base: mergeBase, trusted: tip })) {
        const truth = filesAt(commit);
        for (const path of paths) expect(await source.read(path, revision), `${path} at ${revision}`).toBe(truth[path]);
        expect(await source.list(revision), revision).toEqual(expect.arrayContaining(Object.keys(truth)));
      }
      const needles = Object.entries(filesAt(pull.head)).flatMap(([path, text]) =>
        text.split("\n").flatMap((line, index) => (line === "needle" ? [{ path, line: index + 1, text: line }] : [])),
      );
      const { matches, complete } = await source.search({ texts: ["needle"], wholeWord: true, maxMatches: 99 });
      expect([new Set(matches), complete]).toEqual([new Set(needles), true]);
    } finally {
      await source.close();
    }
  });
  await fc.assert(property, { seed: 8, numRuns: Number(process.env.PROPERTY_RUNS ?? 3) });
});
