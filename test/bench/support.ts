import { writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { runBench } from "../../src/entry/bench/bench.ts";
import { CONFIRMED, found, NO_FINDINGS, startModelServer } from "../support/model-server.ts";
import { createRepository, scratchFolder } from "../support/repository.ts";
import { linesOfCode } from "../support/review.ts";

export const BUG_LINE = 20;
const LINES = 24;

/** A candidate on a line of a file that `setUpBench` made. */
export function remarkOn(name, line, fields = {}) {
  const quote = `export const ${name}_${line} = compute(${line - 1});`;
  const words = { title: `Line ${line} may be wrong`, message: `Check step${line}.`, rule: `rule-${line}` };
  return { path: `src/${name}.ts`, startLine: line, endLine: line, quote, ...words, ...fields };
}

export function bugReport(name, fields = {}) {
  return remarkOn(name, BUG_LINE, { title: "The sum overflows", message: "It wraps around.", ...fields });
}

/** The change that a finder's request is about. */
export function nameIn(call) {
  return /export const (\w+)_1 =/.exec(call.user)![1];
}

export const REVIEWERS = {
  silent: () => NO_FINDINGS,
  exact: (name) => (name.startsWith("clean") ? NO_FINDINGS : found(bugReport(name))),
  noisy: (name) =>
    found(
      ...Array.from({ length: LINES }, (_, index) =>
        index + 1 === BUG_LINE ? bugReport(name) : remarkOn(name, index + 1),
      ),
    ),
};

export function commentsIn(call) {
  const list = call.user.split("## The comments\n")[1];
  return [...list.matchAll(/^(\d+)\. (.*)/gm)].map(([, number, text]) => ({ number: Number(number), text }));
}

/** Knows the one defect that all the bugs share. Any other comment is minor, unless it says "Imagined". */
export const JUDGE = {
  "judge-bugs": (call) => {
    const comments = commentsIn(call).flatMap(({ number, text }) => (text.includes("overflows") ? number : []));
    return { bugs: [{ bug: 1, explanation: "Only these name the overflow.", comments }] };
  },
  "judge-comments": (call) => ({
    verdicts: commentsIn(call).map(({ number: comment, text }, _, all) => {
      const verdict = { comment, explanation: "The code shows it.", problem: comment };
      if (!text.includes("overflows")) return { ...verdict, worth: text.includes("Imagined") ? "false" : "minor" };
      return {
        ...verdict,
        worth: "worth-fixing",
        problem: all.find((each) => each.text.includes("overflows"))!.number,
      };
    }),
  }),
};

/** A repository with a commit for each name, a manifest of them, and a scripted model. `clean…` names are controls. */
export async function setUpBench({ names = ["one"], handlers = {}, settings = {}, extraFiles = {} }: any = {}) {
  const repos = scratchFolder();
  const repository = createRepository({ "README.md": "A project.\n" }, scratchFolder());
  let base = repository.git("rev-parse", "HEAD");
  const cases = names.map((name) => {
    const path = `src/${name}.ts`;
    const head = repository.commit({ [path]: linesOfCode(name, LINES), ...extraFiles }, `Add ${name}`);
    const bug = { path, startLine: BUG_LINE, endLine: BUG_LINE, summary: "Large sums wrap." };
    const entry = { id: name, repo: `acme/${basename(repository.root)}`, base, head };
    base = head;
    return { ...entry, bugs: name.startsWith("clean") ? [] : [bug] };
  });
  const manifest = join(repos, "manifest.json");
  const saveManifest = () => writeFileSync(manifest, JSON.stringify(cases));
  saveManifest();

  const { find = (call) => (REVIEWERS[call.model] ?? REVIEWERS.exact)(nameIn(call)) } = handlers;
  const model = await startModelServer({
    verify: CONFIRMED,
    rank: { ranking: [] },
    ...JUDGE,
    ...handlers,
    // The baselines answer in the finder's shape, so only their prompt tells them from it.
    find(call) {
      const handler = (call.system.startsWith("Review this diff") && handlers.baseline) || find;
      return typeof handler === "function" ? handler(call) : handler;
    },
  });
  const common = { cwd: repos, env: repository.env, manifest, repos: join(repository.root, "..") };
  const bench = (more: any = {}) =>
    runBench({
      ...common,
      source: "manifest",
      approaches: ["chunked"],
      seed: "1",
      concurrency: 4,
      dryRun: false,
      cache: false,
      ...more,
      settings: { ...model.settings, ...settings, ...more.settings },
    });
  return { ...common, repository, cases, saveManifest, model, bench };
}

export function fatesIn(report) {
  return Object.fromEntries(
    report.cases.map(({ id, trials }) => [
      id,
      trials.flatMap(({ fates }) => fates.map(({ outcome }) => outcome)).join(),
    ]),
  );
}
