import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { describe, expect, test } from "vitest";
import { runBench } from "../../src/entry/bench/bench.ts";
import { withSource } from "../../src/entry/bench/case.ts";
import { plantIn } from "../../src/entry/bench/plant/plant.ts";
import { checkManifest } from "../../src/entry/bench/sources/manifest.ts";
import shipped from "../../src/entry/bench/sources/regressions.json" with { type: "json" };
import { openSeeded } from "../../src/entry/bench/sources/seeded.ts";
import { diffCommits, openCommits } from "../../src/adapters/git/commits.ts";
import { createRepository, scratchFolder } from "../support/repository.ts";
import { setUpBench } from "./support.ts";

function dryRun({ root, env }, more) {
  return runBench({ cwd: root, env, approaches: ["chunked"], seed: "1", concurrency: 1, dryRun: true, ...more });
}

function everythingIn(folder) {
  return readdirSync(folder, { recursive: true, encoding: "utf8" }).map((name) => {
    const facts = statSync(join(folder, name));
    return [name, facts.mtimeMs, facts.isFile() && readFileSync(join(folder, name), "base64")];
  });
}

describe("seeded", () => {
  const SOUND = "export const isSame = (a, b) => a === b;\n";

  /** Two commits that can be planted, and two that cannot. Its commit ids, which enter the draw, never vary. */
  function createHistory() {
    const date = "2024-01-01T00:00:00Z";
    const root = join(scratchFolder(), 'a "b": c');
    mkdirSync(root);
    const env = { ...createRepository().env, GIT_AUTHOR_DATE: date, GIT_COMMITTER_DATE: date };
    const repository = createRepository({ "README.md": "A project.\n" }, root, env);
    repository.commit({ "src/é/one.ts": SOUND }, "Add one");
    repository.commit({ "src/two.ts": SOUND }, "Add two");
    repository.commit({ "test/two.test.ts": SOUND }, "Test two");
    repository.commit({ "src/latin.ts": Buffer.from(`// é\n${SOUND}`, "latin1") }, "Add a file that is not UTF-8");
    return repository;
  }

  test("changes one line under the commit's own message, and never writes to the repository", async () => {
    const { root, env } = createHistory();
    const before = everythingIn(root);
    const source = await openSeeded({ cwd: root, env: { ...env, GIT_DIR: join(root, ".git") } }, "6");
    const cases = (await Promise.all(source.offers.map((offer) => offer.open()))).flatMap((each) => each ?? []);

    const seen = await Promise.all(
      cases.map(async (each) => {
        const [{ path }] = each.change.files;
        const text = await withSource(each, (trees) => trees.read(path, "head"));
        return [each.change.commitMessages.join(), [each.change.files.length, text, each.bugs[0]?.kind]];
      }),
    );
    expect(Object.fromEntries(seen)).toEqual({
      "Add one": [1, SOUND.replace("===", "!=="), "flipped-comparison"],
      "Add two": [1, SOUND, undefined],
    });
    await source.close!();
    expect(everythingIn(root)).toEqual(before);
  });

  test("the seed decides the cases", async () => {
    const repository = createHistory();
    const draw = async (seed) => (await dryRun(repository, { source: "seeded", seed })).cases;
    const first = await draw("1");
    expect(await draw("1")).toEqual(first);
    expect(await draw("6")).not.toEqual(first);
  });

  test.each([
    ["a caller in another file", "transfer(alice, bob)\n", [{ path: "pay.py", startLine: 1, endLine: 1 }]],
    ["no caller that passes by position", "transfer(payer=alice, payee=bob)\n", undefined],
    ["a namesake", "def transfer(a, b): pass\ntransfer(alice, bob)\n", undefined],
  ])("a caller is broken only where that is sure: %s", async (_, caller, alsoAt) => {
    const { root: cwd, env, git, commit } = createRepository({ "pay.py": caller });
    const base = git("rev-parse", "HEAD");
    const head = commit({ "bank.py": "def transfer(payer, payee):\n    pass\n" });
    const source = openCommits({ cwd, env }, { base, head, trusted: base });
    const planted = await plantIn(await diffCommits({ cwd, env }, base, head), source, "1");
    await source.close();

    expect(planted?.bug.alsoAt).toEqual(alsoAt);
    expect(planted?.faulty).toBe(alsoAt && "def transfer(payee, payer):\n    pass\n");
  });
});

describe("mined", () => {
  const lines = (...names) => names.map((name) => `${name}();\n`).join("");

  test("maps a fix's lines back to the commit that it names, across a rename and a shift", async () => {
    const repository = createRepository({ "café.ts": lines("a", "b", "c", "d") });
    const { commit, git } = repository;
    const culprit = commit({ "café.ts": lines("a", "b", "good", "bad", "c", "d") }, "Add steps");
    commit({ "café.ts": null, "main.ts": lines("top", "a", "b", "good", "bad", "c", "d") }, "Rename");
    const fix = commit(
      { "main.ts": lines("first", "a", "b", "good", "mended", "c", "d") },
      `Mend\n\nFixes: ${culprit.slice(0, 12)}`,
    );
    const squashed = commit({ "x.ts": lines("x1", "x2") }, "Add x (#7)");
    commit({ "x.ts": lines("x1", "guard", "x2") }, "Guard x\n\nThe crash was introduced in #7.");
    const reverted = commit({ "y.ts": lines("y") }, "Add y");
    git("revert", "--no-edit", reverted);
    const innocent = commit({ "z.ts": lines("z") }, "Add z (#9)");
    commit({ "z.ts": lines("zz") }, `Tidy z\n\nUse the helper introduced in ${innocent}.\n\nFixes: #9`);

    const { cases } = await dryRun(repository, { source: "mined" });
    const bugs = Object.fromEntries(cases.map(({ head, bugs: found }) => [head, found]));
    expect(Object.keys(bugs)).toHaveLength(3);
    expect(bugs[culprit]).toMatchObject([{ path: "café.ts", startLine: 4, endLine: 4, alsoAt: [], fix }]);
    expect(bugs[culprit][0].summary).toContain("mended()");
    expect(bugs[squashed]).toMatchObject([{ path: "x.ts", startLine: 1, endLine: 2 }]);
    expect(cases.at(-1)).toMatchObject({ head: reverted, bugs: [{ path: "y.ts" }] });
  });

  test("says so when there is nothing to mine, or no repository", async () => {
    const repository = createRepository({ "a.ts": "a();\n" });
    await expect(dryRun(repository, { source: "mined" })).rejects.toThrow("Use --source seeded");
    await expect(dryRun({ ...repository, root: scratchFolder() }, { source: "mined" })).rejects.toThrow(
      "no git commits",
    );
  });
});

describe("a manifest", () => {
  test("the shipped one is valid and credited", () => {
    const { credit, cases } = checkManifest(shipped, "shipped");
    expect([cases.length, cases.flatMap(({ bugs }) => bugs).length]).toEqual([95, 110]);
    expect(["tuning", "sealed"].map((name) => cases.filter(({ set }) => set === name).length)).toEqual([68, 27]);
    expect(credit).toContain("model-labelled");
  });

  test.each(["acme/app", "acme+app", "app"])(
    "finds a repository at %s, and reports one that is missing",
    async (name) => {
      const { bench, cases, saveManifest, repository } = await setUpBench({ names: ["one", "two"] });
      const repos = scratchFolder();
      mkdirSync(dirname(join(repos, name)), { recursive: true });
      symlinkSync(repository.root, join(repos, name), "junction");
      [cases[0].repo, cases[1].repo] = ["acme/app", "acme/other"];
      saveManifest();

      expect(await bench({ repos, dryRun: true })).toMatchObject({
        status: "incomplete",
        cases: [{ id: "one" }],
        warnings: [{ code: "unavailable", message: expect.stringContaining("two was left out") }],
      });
    },
  );

  test("clones on demand, and shows the reviewer no later history", async () => {
    const { bench, cases, saveManifest, repository, model, env } = await setUpBench();
    repository.commit({ "src/one.ts": "// HINDSIGHT\n", "AGENTS.md": "HINDSIGHT\n" }, "HINDSIGHT");
    cases[0].url = pathToFileURL(repository.root).href;
    saveManifest();

    for (const where of [{ repos: undefined }, {}]) expect((await bench(where)).arms[0].caught.hits).toBe(1);
    expect(existsSync(join(env.XDG_CACHE_HOME, "reticle/bench"))).toBe(true);
    expect(model.callsOf("find")[0].user).toContain("Add one");
    expect(JSON.stringify(model.calls)).not.toContain("HINDSIGHT");
  });

  test("cases are chosen by id, size and count", async () => {
    const { bench } = await setUpBench({ names: ["one", "two", "three"] });
    const idsOf = async (more) => (await bench({ ...more, dryRun: true })).cases.map(({ id }) => id);

    expect(await idsOf({ cases: ["t*"] })).toEqual(["two", "three"]);
    expect(await idsOf({ count: 1, sizes: ["small"] })).toHaveLength(1);
    await expect(idsOf({ cases: ["four"] })).rejects.toThrow("No case is named four");
    await expect(idsOf({ cases: ["one"], sizes: ["large"] })).rejects.toThrow("No case is of that size");
    await expect(idsOf({ cases: ["one"], maxLines: 23 })).rejects.toThrow("No case is of that size");
  });

  test("cases are chosen by set, and a manifest can call a change large", async () => {
    const { bench, cases, saveManifest } = await setUpBench({ names: ["one", "two"] });
    Object.assign(cases[0], { size: "ordinary" });
    Object.assign(cases[1], { set: "sealed", size: "large", files: 1 });
    saveManifest();
    const idsOf = async (more) => (await bench({ ...more, dryRun: true })).cases.map(({ id }) => id);

    expect(await idsOf({ set: "sealed" })).toEqual(["two"]);
    expect(await idsOf({ sizes: ["large"] })).toEqual(["two"]);
    expect(await idsOf({ sizes: ["small"] })).toEqual(["one"]);
    await expect(idsOf({ set: "tuning" })).rejects.toThrow("No case is in the set tuning");
  });

  const ENTRY = { id: "a", repo: "acme/app", base: "a".repeat(40), head: "b".repeat(40), bugs: [] };
  test.each([
    ["{", "is not JSON"],
    [[], "has no cases"],
    [[ENTRY, ENTRY], "two cases are named a"],
    [[{ ...ENTRY, head: "main" }], "cases[0].head: expected a full commit id"],
    [[{ ...ENTRY, repo: "../app" }], "expected owner/name"],
    [[{ ...ENTRY, url: "--quiet" }], "cases[0].url"],
  ])("refuses %j", async (content, message) => {
    const root = scratchFolder();
    writeFileSync(join(root, "m.json"), typeof content === "string" ? content : JSON.stringify(content));
    const options = { source: "manifest", manifest: "m.json", repos: root };
    await expect(dryRun({ root, env: { PATH: process.env.PATH } }, options)).rejects.toThrow(message);
  });
});
