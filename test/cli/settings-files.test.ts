import { existsSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { loadLocalSettings } from "../../src/entry/run/settings.ts";
import { plan } from "../../src/index.ts";
import { runCommand } from "../support/command.ts";
import { code, setUpPullRequest } from "../support/pull-request.ts";
import { createRepository } from "../support/repository.ts";

const GATE = "failOnSeverity: high\n";
const LEARNINGS = '{"suppress": ["old"]}';
const load = ({ root, env }) => loadLocalSettings({ cwd: root, env });
const run = ({ root, env }, ...args) => runCommand(args, { cwd: root, env });

describe("a file that is there is never taken for absent", () => {
  test("a sparse checkout takes settings and learnings from git, and adds to those learnings", async () => {
    const repository = createRepository({ ".reticle.yaml": GATE, ".reticle/learnings.json": LEARNINGS, "src/a": "" });
    repository.git("sparse-checkout", "set", "--no-cone", "/src/");
    expect(existsSync(join(repository.root, ".reticle.yaml"))).toBe(false);
    expect(await load(repository)).toMatchObject({
      settings: { failOnSeverity: "high" },
      learnings: [{ phrase: "old" }],
    });

    await run(repository, "learn", "new");
    expect((await load(repository)).learnings).toMatchObject([{ phrase: "old" }, { phrase: "new" }]);
  });

  test("a file that the user has deleted stays deleted", async () => {
    const repository = createRepository({ ".reticle.yaml": GATE });
    repository.write({ ".reticle.yaml": null });
    expect((await load(repository)).settings.failOnSeverity).toBe("none");
  });

  test.each([".reticle.yaml", ".reticle"])("%s as a link that leads nowhere is refused", async (path) => {
    const repository = createRepository({ a: "" });
    symlinkSync("gone", join(repository.root, path));
    await expect(load(repository)).rejects.toThrow(`Cannot read ${path}: `);
  });

  test.each([".reticle.yaml", ".reticle/learnings.json"])(
    "a binary %s on the default branch is refused",
    async (path) => {
      const { run: review } = await setUpPullRequest({
        before: { [path]: "\0\0\0\0\0a" },
        after: { "a.ts": code("a") },
      });
      expect(await review()).toMatchObject({
        calls: [],
        error: { code: "settings", message: expect.stringContaining(path) },
      });
    },
  );

  describe.each(["full", "merge", undefined])("on a pull request, with checkout %s", (kind) => {
    async function review(before) {
      const { run: start, pull } = await setUpPullRequest({ before, after: { "a.ts": code("a"), "b.ts": code("b") } });
      return start({ checkout: kind && pull.checkout(kind as any).root });
    }
    const FILTER = 'pathFilters: ["!a.ts"]\r\n';

    test.each([
      ["in UTF-16", { ".reticle.yaml": Buffer.from(`\uFEFF${FILTER}`, "utf16le") }],
      ["behind a link", { ".reticle.yaml": { linkTo: "ci/review.yaml" }, "ci/review.yaml": FILTER }],
    ])("settings %s are obeyed", async (_, before) => expect((await review(before)).read).toEqual(["b.ts"]));

    test.each([".reticle.yaml", ".reticle"])("%s as a link that leads out is refused", async (path) => {
      expect((await review({ [path]: { linkTo: "../other" } })).error.message).toContain(`Cannot read ${path}: `);
    });
  });
});

describe("a folder's file", () => {
  const FILES = {
    ".reticle.yaml": 'pathFilters: ["!*.txt"]',
    "app/[id]/.reticle.yml": 'pathFilters: ["src/**", "!*.old.js"]\nconfidence_threshold: 0.9\ncodingStandards: Cents.',
    "app/[id]/src/ui/.reticle.yaml":
      'pathFilters: ["!/x.js", "kept.old.js"]\npathThresholds: [{glob: y.js, minSeverity: high}]',
    "untouched/.reticle.yaml": "not: [valid",
  };

  test("filters its own folder, and the nearest wins", async () => {
    const { root, env, write } = createRepository(FILES);
    const read = [
      "a.old.js",
      "app/i/a.js",
      "app/[id]/src/x.js",
      "app/[id]/src/ui/kept.old.js",
      "app/[id]/src/ui/d/x.js",
    ];
    const left = ["a.txt", "app/[id]/a.js", "app/[id]/src/a.old.js", "app/[id]/src/ui/x.js"];
    write(Object.fromEntries([...read, ...left].map((path) => [path, "run();\n"])));

    const { files } = await plan({ cwd: root, env, uncommitted: true });
    const planned = files.filter(({ outcome }) => outcome === "planned").map(({ path }) => path);
    expect(planned.toSorted()).toEqual(read.toSorted());
  });

  test("hands its instructions and its confidence down", async () => {
    const { settings, files } = await (await load(createRepository(FILES))).forPaths(["app/[id]/src/ui/y.js"]);
    expect(files).toEqual(Object.keys(FILES).slice(0, 3));
    expect(settings.pathInstructions).toEqual([{ path: "/app/\\[id\\]/**", instructions: "Cents." }]);
    expect(settings.pathThresholds).toEqual([
      { glob: "/app/\\[id\\]/**", minConfidence: 0.9 },
      { glob: "/app/\\[id\\]/src/ui/**/y.js", minConfidence: 0.9, minSeverity: "high" },
    ]);
  });

  test("cannot move the gate or the endpoint, nor reach out of its folder", async () => {
    const local = await load(
      createRepository({
        ".reticle.yaml": GATE,
        "a/.reticle.yaml": "failOnSeverity: none\nbaseURL: https://llm.test",
        "b/.reticle.yaml": 'pathFilters: ["!../a/**"]',
      }),
    );
    const { settings, warnings } = await local.forPaths(["a/x"]);
    expect(settings).toEqual(local.settings);
    expect(warnings[0].message).toMatch(/^a\/\.reticle\.yaml:2: .*root.*baseURL, failOnSeverity\. Move/);
    await expect(local.forPaths(["b/x"])).rejects.toThrow('b/.reticle.yaml:1: "../a/**" leaves b/');
  });

  test("is named by plan where it applies, and by check, with the guidelines", async () => {
    const rules = { ".reticle.yaml": GATE, "AGENTS.md": "Root.", "a/.reticle.yaml": "", "a/.cursor/BUGBOT.md": "A." };
    const repository = createRepository({ ...rules, "b/.reticle.yaml": GATE, "b/REVIEW.md": "B." });
    repository.write({ "a/x.js": "run();\n" });

    const planned = (await run(repository, "plan", "--format", "pretty")).stdout;
    expect(planned).toMatch(
      /Settings +\.reticle\.yaml, a\/\.reticle\.yaml\nGuidelines +AGENTS\.md, a\/\.cursor\/BUGBOT\.md\n/,
    );
    expect(JSON.parse((await run(repository, "check", "--format", "json")).stdout)).toMatchObject({
      ruleFiles: {
        settings: [".reticle.yaml", "a/.reticle.yaml", "b/.reticle.yaml"],
        guidelines: ["b/REVIEW.md", "AGENTS.md", "a/.cursor/BUGBOT.md"],
      },
      warnings: [{ code: "root-only-setting" }],
    });
  });

  test("counts once when --config names it", async () => {
    const { root, env } = createRepository({ "a/.reticle.yaml": 'pathFilters: ["a/src/**"]' });
    const local = await loadLocalSettings({ cwd: root, env, config: "a/.reticle.yaml" });
    expect((await local.forPaths(["a/src/x"])).settings.pathFilters).toEqual(["a/src/**"]);
  });

  test("comes from the default branch for a pull request", async () => {
    const { run: review } = await setUpPullRequest({
      before: { "a/.reticle.yaml": 'pathFilters: ["!old.ts"]\ncodingStandards: Amounts are cents.' },
      after: {
        "a/old.ts": code("o"),
        "a/x.ts": code("x"),
        "b/y.ts": code("y"),
        "b/.reticle.yaml": 'pathFilters: ["!**"]',
      },
    });
    const { read, sent } = await review();
    expect(read).toEqual(["a/x.ts", "b/.reticle.yaml", "b/y.ts"]);
    expect(sent).toContain("Amounts are cents.");
  });
});

test("init carries over CodeRabbit's filters and instructions, and names what it cannot take", async () => {
  const repository = createRepository({
    ".coderabbit.yaml": `language: en-US
reviews:
  path_filters:
    - "!src/gen/**"
    - "src/**"
    - "[broken"
  path_instructions:
    - path: "**/*.js"
      instructions: |
        One: "quoted".
        # Two.
`,
  });
  expect((await run(repository, "init")).stdout).toMatch(
    /2 path filters and 1 instruction.*\nLeft out \.coderabbit\.yaml:6/,
  );
  expect(parse(readFileSync(join(repository.root, ".reticle.yaml"), "utf8"))).toEqual({
    maxCostUsd: 2,
    pathFilters: ["src/**", "!src/gen/**"],
    pathInstructions: [{ path: "**/*.js", instructions: 'One: "quoted".\n# Two.\n' }],
  });
});

test("without a settings file, neither zod nor yaml is loaded", async () => {
  const entryPoints = ["src/entry/cli/process.ts", "src/entry/run/settings.ts"];
  const absWorkingDir = fileURLToPath(new URL("../..", import.meta.url));
  const options = { bundle: true, write: false, metafile: true, packages: "external", format: "esm" } as const;
  const { inputs } = (await build({ absWorkingDir, entryPoints, outdir: "unused", platform: "node", ...options }))
    .metafile;
  const loaded = new Set(entryPoints);
  for (const path of loaded) {
    for (const next of inputs[path]?.imports ?? []) if (next.kind === "import-statement") loaded.add(next.path);
  }
  expect(["commander", "zod", "yaml"].filter((name) => loaded.has(name))).toEqual(["commander"]);
});
