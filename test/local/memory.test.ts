import { copyFileSync, existsSync, readdirSync, readFileSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openMemoryFile } from "../../src/entry/run/memory-file.ts";
import { dismissFinding, listFindings, openRemembered } from "../../src/entry/run/remembered.ts";
import { renderMarkdown } from "../../src/report/markdown.ts";
import { bugFinder, buggy } from "../support/bug-finder.ts";
import { CONFIRMED, REFUTED } from "../support/model-server.ts";
import { code } from "../support/pull-request.ts";
import { namesOf, setUpBranch } from "./support.ts";

const ONE = { "a.js": code("a", { 5: buggy("one") }) };
const TWO = { "b.js": code("b", { 5: buggy("two") }) };
const SECRET = "Secret in the code: GitHub token";
const LEAK = { "a.js": code("a", { 5: `const token = "ghp_${"aB3dE5gH7jK9mN1pQ2sT4vW6yZ8bC0eF3hJ5"}";` }) };

test("a finding that the next reading misses stands until a recheck shows it fixed", async () => {
  const { review, write, blind } = await setUpBranch(ONE);
  await review();
  blind();
  expect(await review()).toMatchObject({ open: ["one"], exitCode: 1, calls: ["find"] });
  write({ "a.js": `// Moved.\n${ONE["a.js"]}` });
  expect((await review()).report.findings).toMatchObject([{ startLine: 6, state: "standing" }]);
  write({ "a.js": code("a", { 5: "safe();" }) });
  expect(await review()).toMatchObject({ open: [], fixed: ["one"], exitCode: 0 });
  expect(await review()).toMatchObject({ open: [], fixed: [] });
});

test("a finding whose lines were rewritten is found by the lines above, not at a lookalike that the change leaves alone", async () => {
  const lookalike = { 25: buggy("ones") };
  const { review, write, blind, commit, git } = await setUpBranch({ "a.js": code("a", lookalike) });
  commit();
  git("branch", "--force", "main");
  write({ "a.js": code("a", { ...lookalike, 5: buggy("one") }) });
  await review();
  blind();
  write({ "a.js": `${code("added", {}, 10)}${code("a", { ...lookalike, 5: "safe();" })}` });
  expect((await review()).report.closed).toMatchObject([{ status: "fixed", startLine: 15 }]);
});

test.for([
  ["refuted", REFUTED, ["one"], {}],
  ["refuted, under chosen paths", REFUTED, ["one"], { paths: ["a.js", "b.js"] }],
  ["latent", { ...CONFIRMED, impactConfirmed: false }, ["one", "two"], {}],
  ["less severe", { ...CONFIRMED, severity: "medium" }, ["one", "two"], {}],
])(
  "without the reply cache, a rerun does not pay again for a claim that was %s",
  async ([, reply, open, choice]: any) => {
    const finder = bugFinder({ reword: false });
    const verify: any = (call) => (/^Title: .*two/m.test(call.user) ? reply : finder.verify(call));
    const { review, write } = await setUpBranch({ ...ONE, ...TWO }, { ...finder, verify });
    const again = async () => {
      const run = await review(choice);
      return [run.open, run.calls.filter((kind) => kind === "verify").length];
    };
    expect([await again(), await again(), await again()]).toEqual([
      [open, 2],
      [open, 0],
      [open, 0],
    ]);
    // What the verdict rested on may be gone now.
    write({ "c.js": "guard(false);\n" });
    expect(await again()).toEqual([open, 1]);
  },
);

test.for([
  ["a change that ends at a commit", () => ({ head: "HEAD" })],
  ["a diff", (git) => ({ diff: `${git("diff", "main")}\n` })],
  ["the library, by default", () => ({ remember: undefined })],
])("%s neither remembers nor recalls", async ([, choose]: any) => {
  const { review, commit, git, folder, blind } = await setUpBranch(ONE);
  commit();
  expect((await review(choose(git))).open).toEqual(["one"]);
  expect(existsSync(folder)).toBe(false);
  await review();
  blind();
  expect((await review(choose(git))).open).toEqual([]);
});

const stage = ({ write, git }, files) => (write(files), git("add", ...Object.keys(files)));

test.for([
  ["another path", (it) => it.write({ "b.js": "" }), { paths: ["b.js"] }],
  ["another staged file", (it) => stage(it, { "b.js": "" }), { staged: true }],
  [
    "the staged part of its file",
    (it) => (stage(it, { "a.js": code("a", { 25: "x();" }) }), it.write(ONE)),
    { staged: true },
  ],
  ["work after its commit", (it) => (it.commit(), it.write({ "b.js": "" })), { uncommitted: true }],
  ["a later edit to its file", (it) => (it.commit(), stage(it, { "a.js": `${ONE["a.js"]}x();\n` })), { staged: true }],
])("a review of %s keeps a finding, and does not count it", async ([, edit, choice]: any) => {
  const branch = await setUpBranch(ONE);
  await branch.review();
  branch.blind();
  edit(branch);
  const narrow = await branch.review(choice);
  expect(narrow).toMatchObject({ open: [], fixed: [], exitCode: 0, calls: ["find"] });
  expect(narrow.report.warnings).toMatchObject([{ code: "open-elsewhere" }]);
  expect(await branch.review()).toMatchObject({ open: ["one"], exitCode: 1 });
});

test.for([
  ["staged", (it) => it.git("add", "."), { staged: true }],
  ["committed", (it) => it.commit(), {}],
  ["renamed", (it) => it.git("mv", "a.js", "c.js"), {}],
  [
    "rebased on a change to its file",
    ({ commit, git }) => {
      commit();
      git("switch", "--quiet", "main");
      commit({ "a.js": code("a", { 25: "x();" }) });
      git("rebase", "--quiet", "main", "feature");
    },
    {},
  ],
])("a finding still counts once it is %s", async ([, edit, choice]: any) => {
  const branch = await setUpBranch(ONE);
  await branch.review({ uncommitted: true });
  branch.blind();
  edit(branch);
  expect(await branch.review(choice)).toMatchObject({ open: ["one"], exitCode: 1 });
});

test("a staged bug counts until its fix is staged too", async () => {
  const { review, write, git, blind } = await setUpBranch(ONE);
  git("add", ".");
  await review({ staged: true });
  blind();
  write({ "a.js": code("a", { 5: "safe();" }) });
  expect(await review({ staged: true })).toMatchObject({ open: ["one"], exitCode: 1 });
  git("add", ".");
  expect(await review({ staged: true })).toMatchObject({ fixed: ["one"], exitCode: 0 });
});

test.for([
  ["reverted", ONE, { "a.js": code("a") }],
  ["deleted", { "c.js": ONE["a.js"] }, { "c.js": null }],
])("a finding whose file was %s is fixed, with no model", async ([, added, undone]: any) => {
  const { review, write, remembered } = await setUpBranch(added);
  await review();
  write(undone);
  expect(await review()).toMatchObject({ fixed: ["one"], calls: [], exitCode: 0 });
  expect(await remembered()).toEqual([]);
});

test("a secret stands while a commit of the branch holds it", async () => {
  const { review, commit, git, write } = await setUpBranch(LEAK);
  git("add", ".");
  expect((await review({ staged: true })).open).toEqual([SECRET]);
  const leak = commit();
  write({ "a.js": code("a") });
  git("add", ".");
  expect(await review({ staged: true })).toMatchObject({ open: [], fixed: [], exitCode: 0 });
  commit();
  const { report, exitCode } = await review();
  expect([exitCode, report.findings[0].message]).toEqual([1, expect.stringContaining(leak.slice(0, 7))]);
  git("reset", "--hard", "main");
  expect(await review()).toMatchObject({ fixed: [SECRET], exitCode: 0 });
});

test("a secret that was never committed is fixed by its removal, and is never stored", async () => {
  const { review, write, memoryFile } = await setUpBranch(LEAK);
  await review();
  expect(readFileSync(memoryFile(), "utf8")).not.toContain("aB3dE5");
  write({ "a.js": code("a", { 5: "const token = process.env.TOKEN;" }) });
  expect(await review()).toMatchObject({ fixed: [SECRET], exitCode: 0 });
});

test("each branch has its own memory, and a deleted branch's goes after a month", async () => {
  const { review, commit, git, remembered, folder } = await setUpBranch(ONE);
  await review();
  commit();
  git("switch", "--quiet", "--create", "other", "main");
  expect(await remembered()).toEqual([]);
  for (const name of readdirSync(folder)) utimesSync(join(folder, name), 0, 0);
  await review();
  expect(readdirSync(folder)).toHaveLength(2);
  git("branch", "-D", "feature");
  await review();
  expect(readdirSync(folder)).toEqual([expect.stringMatching(/^other-/)]);
});

test("memory that was restored without its dates is read", async () => {
  const { review, remembered, folder } = await setUpBranch(ONE);
  await review();
  for (const name of readdirSync(folder)) utimesSync(join(folder, name), 0, 0);
  expect(await remembered()).toEqual(["one"]);
});

test("memory follows a branch through its renames, and the old name starts empty", async () => {
  const { review, git, remembered } = await setUpBranch(ONE);
  await review();
  git("branch", "--move", "fix/draft");
  git("branch", "--move", "fix/cart");
  expect(await remembered()).toEqual(["one"]);
  git("switch", "--quiet", "--create", "feature");
  expect(await remembered()).toEqual([]);
});

test("the plan counts the rechecks that are due", async () => {
  const { review, write, plan } = await setUpBranch(ONE);
  await review();
  const extra = async () =>
    (await plan()).estimate.inputTokens - (await plan({ remember: false })).estimate.inputTokens;
  expect(await extra()).toBe(0);
  write({ "a.js": code("a", { 5: "safe();" }) });
  expect(await extra()).toBeGreaterThan(0);
});

test("a dismissal made while a review runs is kept, and that review obeys it", async () => {
  const { review, write, model, here, remembered } = await setUpBranch(ONE);
  const [{ id }] = (await review()).report.findings;
  write({ "b.js": code("b", { 5: buggy("low_two") }) });
  const { find } = model.handlers as any;
  Object.assign(model.handlers, {
    async find(call) {
      await dismissFinding(await openRemembered(here), { id, reason: "Intended.", by: "an agent" }, here);
      return find(call);
    },
  });
  const { report, exitCode } = await review();
  expect([exitCode, report.closed]).toMatchObject([0, [{ id, by: "an agent", reason: "Intended." }]]);
  expect(await remembered()).toEqual(["low_two"]);
});

test("reviews that run at once lose nothing, double nothing, and count only their own change", async () => {
  const { review, remembered } = await setUpBranch({ ...ONE, ...TWO });
  const runs = await Promise.all([["a.js"], ["b.js"], ["a.js"]].map((paths) => review({ paths })));
  expect(runs.map(({ open }) => open)).toEqual([["one"], ["two"], ["one"]]);
  expect(await remembered()).toEqual(["one", "two"]);
});

test("memory keeps only the latest fixed findings, and every open one", async () => {
  const { review, here, remembered } = await setUpBranch(ONE);
  await review();
  const file = await openMemoryFile(here, () => {});
  await file.update((memory) => {
    const [open] = memory.findings;
    const closure = { status: "fixed", by: "reticle", reason: "" } as const;
    const fixed = Array.from({ length: 2000 }, (_, n) => ({
      ...open,
      closure,
      finding: { ...open.finding, id: `f${n}` },
    }));
    return { ...memory, findings: [open, ...fixed] };
  });
  const { findings, retiredIds } = await file.read();
  expect([findings.length, retiredIds.length, await remembered()]).toEqual([51, 1000, ["one"]]);
});

test.for([undefined, "dismissed", "refuted"])("memory forgets no finding that is %s", async (status) => {
  const { review, here } = await setUpBranch(ONE);
  await review();
  const file = await openMemoryFile(here, () => {});
  const closure: any = status && { status, by: "someone", reason: "It is checked." };
  await file.update(({ findings: [one], ...memory }) => ({
    ...memory,
    findings: Array.from({ length: 1100 }, (_, n) => ({ ...one, closure, finding: { ...one.finding, id: `f${n}` } })),
  }));
  expect((await file.read()).findings).toHaveLength(1100);
});

test("a finding that is found again is not counted as dropped", async () => {
  const { review } = await setUpBranch(ONE);
  await review();
  expect(renderMarkdown((await review()).report)).not.toContain("dropped");
});

test("a step on the working tree gets the findings at today's lines", async () => {
  const { review, write, here } = await setUpBranch(ONE);
  await review();
  write({ "a.js": `// Moved.\n${ONE["a.js"]}` });
  const lines = await (
    await openRemembered(here)
  ).onWorkingTree(async ({ findings }) => findings.map(({ finding }) => finding.startLine));
  expect(lines).toEqual([6]);
});

test("a memory in the first format opens whole", async () => {
  const { review, memoryFile, here } = await setUpBranch({});
  await review();
  copyFileSync(new URL("../fixtures/stored/memory-1.json", import.meta.url), memoryFile());
  const { findings, closed, warnings } = listFindings(await openRemembered(here));
  expect([namesOf(findings), warnings]).toEqual([["one"], []]);
  expect(closed).toMatchObject([{ status: "dismissed", by: "Test", reason: "Intended." }, { status: "fixed" }]);
});

test("so do its optional fields", async () => {
  const { review, memoryFile, here } = await setUpBranch({});
  await review();
  copyFileSync(new URL("../fixtures/stored/memory-1-optional.json", import.meta.url), memoryFile());
  const reproduction = { status: "reproduced", control: "base", test: { path: "bug.test.mjs" } };
  expect((await openRemembered(here)).findings).toMatchObject([
    {
      rankedWith: [expect.any(String)],
      linesAbove: expect.stringContaining("total"),
      finding: { reproduction, copy: { index: 0, count: 2 } },
    },
  ]);
});

test("an interrupted review reports and remembers what it had proved", async () => {
  const { review, model, remembered } = await setUpBranch({ ...ONE, ...TWO });
  const stop = new AbortController();
  const { verify } = model.handlers as any;
  let asked = 0;
  Object.assign(model.handlers, { verify: (call) => (++asked === 1 ? verify(call) : new Promise(() => {})) });
  const onProgress = ({ done, step }) => step === "verify" && done === 1 && stop.abort();
  const { report, open } = await review({ signal: stop.signal, onProgress });
  expect([report.status, open.length]).toEqual(["incomplete", 1]);
  expect(await remembered()).toEqual(open);
});
