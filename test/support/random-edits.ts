import { readFileSync } from "node:fs";
import fc from "fast-check";
import { parseDiff } from "../../src/code/diff/parse.ts";
import { createRepository } from "./repository.ts";

const FILES_PER_RUN = 150;
const RUNS = Number(process.env.PROPERTY_RUNS ?? 1);
const LOOK_ALIKES = [
  "",
  "}",
  "-- a/x",
  "++ b/x",
  "@@ -1 +1 @@",
  "diff --git a/x b/x",
  "\\ No newline",
  "- ",
  "é\u2028ü",
  "a\rb",
];

const edit = fc.record({ at: fc.nat(60), removed: fc.nat(4), added: fc.array(fc.nat(40), { maxLength: 4 }) });
const story = fc.record({
  lines: fc.array(fc.nat(40), { maxLength: 60, size: "max" }),
  commits: fc.array(fc.array(edit, { maxLength: 4 }), { minLength: 3, maxLength: 3 }),
  ending: fc.constantFrom("\n", "\n", "\r\n"),
  closed: fc.boolean(),
});

/** Four versions of a file. Each line is either unique or mimics a part of a diff. */
function versionsOf({ lines, commits, ending, closed }) {
  let serial = 0;
  const toLine = (kind) => LOOK_ALIKES[kind] ?? `  call(${serial++}, "unique");`;
  const versions = [lines.map(toLine)];
  for (const edits of commits) {
    const next = [...versions.at(-1)];
    for (const { at, removed, added } of edits) next.splice(at % (next.length + 1), removed, ...added.map(toLine));
    versions.push(next);
  }
  return versions.map((version) => version.join(ending) + (closed && version.length > 0 ? ending : ""));
}

/**
 * Seeded random files, taken through three commits of a real repository. One repository holds many files, since
 * starting git is what costs. `PROPERTY_RUNS` sets the number of repositories.
 */
export function* randomHistories() {
  for (let seed = 1; seed <= RUNS; seed++) {
    const stories = fc.sample(story, { seed, numRuns: FILES_PER_RUN }).map(versionsOf);
    const versions = new Map(stories.map((texts, index) => [`f${index}.txt`, texts]));
    const repository = createRepository();
    for (const step of [0, 1, 2, 3]) {
      repository.commit(Object.fromEntries([...versions].map(([path, texts]) => [path, texts[step]])));
    }
    const output = (...args) => {
      const file = `${repository.root}/.git/output`;
      repository.git(...args, "--no-renames", `--output=${file}`);
      return readFileSync(file);
    };
    const changes = (diff) =>
      parseDiff(diff).map((file) => ({ file, before: versions.get(file.path)[0], after: versions.get(file.path)[3] }));
    yield { ...repository, versions, output, changes };
  }
}
