import { execFileSync } from "node:child_process";
import { cpSync, existsSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { VERSION } from "../../src/core/version.ts";
import { builtCommand, runCommand, startCommand } from "../support/command.ts";
import { startGitHub } from "../support/github/server.ts";
import { CONFIRMED, found, NO_FINDINGS, Raw, startModelServer } from "../support/model-server.ts";
import { setUpPullRequest } from "../support/pull-request.ts";
import { createRepository, scratchFolder } from "../support/repository.ts";

const KEY = "sk-0123456789abcdefghijklmnopqrstuvwxyz";
const LINE = "export const name = (user) => user.profile.name;";
const ONE_BUG = { find: found({ path: "user.js", quote: LINE }), verify: CONFIRMED };

/** A repository with one uncommitted edit. */
function project(files = {}) {
  const repository = createRepository({ "user.js": "export const name = () => 1;\n", ...files });
  repository.write({ "user.js": `${LINE}\n` });
  const place = (env = {}, input?) => ({ cwd: repository.root, env: { ...repository.env, ...env }, input });
  return {
    ...repository,
    run: (args, env?, input?) => runCommand(args, place(env, input)),
    start: (args) => startCommand(args, place()),
    read: (path) => readFileSync(join(repository.root, path), "utf8"),
  };
}

test("prints its version, and help that leads with examples", async () => {
  const { run } = project();
  expect(await run(["--version"])).toEqual({ stdout: `${VERSION}\n`, stderr: "", exitCode: 0 });
  expect((await run(["review", "--help"])).stdout).toMatch(/Examples:.*Usage: reticle review.*--cwd/s);
});

describe("a newcomer's mistake gets one line, JSON on request, and no model call", () => {
  test.each([
    [["--stagd"], "usage", "Did you mean --staged?"],
    [["--staged", "--base", "main"], "usage", "cannot be used with"],
    [["--post"], "usage", "--pr"],
    [["--base", ""], "usage", "--base is empty"],
    [["--max-files", "many"], "settings", '--max-files must be a whole number, 1 or more, not "many"'],
    [["-C", "nowhere"], "usage", "nowhere"],
    [["--base", "mian"], "git", "mian"],
    [["--diff", "none.diff"], "usage", "no such file"],
    [["--output", "none/report.md"], "usage", "its folder does not exist"],
    [["--config", "typo.yaml"], "settings", 'typo.yaml:1: unknown key "maxFindngs"'],
    [["--provider", "anthropic"], "credentials", "ANTHROPIC_API_KEY"],
  ])("%j", async (args, code, message) => {
    const server = await startModelServer();
    const { run } = project({ "typo.yaml": "maxFindngs: 1" });
    const { stdout, stderr, exitCode } = await run(["review", ...server.flags, ...args, "--format", "json"]);
    expect(JSON.parse(stdout)).toEqual({ version: 1, error: { code, message: expect.stringContaining(message) } });
    expect(stderr).toMatch(/^reticle: .+\n$/);
    expect([exitCode, server.calls]).toEqual([2, []]);
  });

  test("outside a repository", async () => {
    const { stderr, exitCode } = await runCommand(["review"], { cwd: scratchFolder() });
    expect([exitCode, stderr]).toEqual([2, expect.stringMatching(/^reticle: .*repository.*\n$/)]);
  });
});

describe("review", () => {
  test("prints Markdown to a pipe and exits with the gate's code", async () => {
    const server = await startModelServer(ONE_BUG);
    const { stdout, exitCode } = await project().run(["review", ...server.flags, "--fail-on-severity", "high"]);
    expect([exitCode, stdout]).toEqual([1, expect.stringContaining("The value can be null here")]);
    expect(server.calls.map((call) => call.model)).toEqual(["finder", "finder"]);
  });

  test("with no key, is incomplete", async () => {
    const { stdout, exitCode } = await project().run(["review", "--format", "json"]);
    expect([exitCode, JSON.parse(stdout).status]).toEqual([3, "incomplete"]);
  });

  test("with a wrong key, is incomplete and keeps the key to itself", async () => {
    const body = { error: { message: `Incorrect API key: ${KEY}` } };
    const server = await startModelServer({ find: new Raw({ status: 401, body }) });
    const { stdout, stderr, exitCode } = await project().run(["review", ...server.flags], { OPENAI_API_KEY: KEY });
    expect([exitCode, stdout]).toEqual([3, expect.stringContaining("OPENAI_API_KEY")]);
    expect(stdout + stderr).not.toContain("0123456789");
  });

  test("keeps its exit code, quietly, when the pipe is closed", async () => {
    const server = await startModelServer(ONE_BUG);
    const { child, result } = project().start(["review", ...server.flags, "--fail-on-severity", "high"]);
    result.catch(() => {});
    let stderr = "";
    child.stderr.on("data", (text) => (stderr += text));
    child.stdout.destroy();
    expect(await new Promise((resolve) => child.on("close", resolve))).toBe(1);
    expect(stderr).not.toMatch(/EPIPE|reticle:/);
  });

  test("prints what is finished on Ctrl-C", async () => {
    const server = await startModelServer({ find: () => new Promise(() => child.kill("SIGINT")) });
    const { child, result } = project().start(["review", ...server.flags, "--format", "json"]);
    const { stdout, exitCode } = await result;
    expect(JSON.parse(stdout)).toMatchObject({ status: "incomplete", files: [{ reason: "interrupted" }] });
    expect(exitCode).toBe(3);
  });

  test("writes --output, and prints the report if that fails late", async () => {
    const folder = scratchFolder();
    const server = await startModelServer({ find: NO_FINDINGS });
    const args = ["review", ...server.flags, "--no-cache", "--format", "json", "--output", join(folder, "r.json")];
    const { run } = project();
    expect(await run(args)).toMatchObject({ stdout: "", exitCode: 0 });
    expect(JSON.parse(readFileSync(join(folder, "r.json"), "utf8")).status).toBe("complete");

    server.handlers.find = () => (rmSync(folder, { recursive: true }), NO_FINDINGS);
    const { stdout, exitCode } = await run(args);
    expect([exitCode, JSON.parse(stdout).status]).toEqual([3, "complete"]);
  });
});

test("plan reads standard input, and a large report arrives whole", async () => {
  const diff = Array.from({ length: 2000 }, (_, n) => `--- a/f${n}.js\n+++ b/f${n}.js\n@@ -1 +1 @@\n-a\n+b\n`).join("");
  const { stdout } = await project().run(["plan", "--diff", "-", "--format", "json"], {}, diff);
  expect(JSON.parse(stdout).files).toHaveLength(2000);
});

describe("check", () => {
  test("names each origin and the chosen key, from a subfolder and a UTF-16 file", async () => {
    const { run } = project({ ".reticle.yaml": Buffer.from("\uFEFFmax_files: 7\r\n", "utf16le"), "sub/a": "" });
    const { stdout } = await run(["-C", "sub", "check", "--profile", "assertive"], { GEMINI_API_KEY: KEY });
    expect(stdout).toMatch(/profile +assertive +flag --profile.*maxFiles +7 +\.reticle\.yaml:1/s);
    expect(stdout).toContain("google, chosen because GEMINI_API_KEY is set");
    expect(stdout).not.toContain("0123");
  });

  test("with no key, names the commands that need none", async () => {
    expect((await project().run(["check"])).stdout).toMatch(/`reticle init --agent`.*`reticle review --download`/);
  });

  test("shows the limits that nobody set, and no header's value", async () => {
    const { run } = project({ "own.yaml": "headers: {X-Key: hushhush}\nextraBody: {api_key: hushhush}" });
    const args = ["check", "--config", "own.yaml", "--min-likelihood", "0.7", "--effort", "low"];
    const [text, json] = await Promise.all([run(args), run([...args, "--format", "json"])]);
    expect(text.stdout).toMatch(/X-Key.*maxFindings +8 +default: 8, growing.*0\.7 +flag --min-likelihood/s);
    expect(JSON.parse(json.stdout)).toMatchObject({
      settings: { maxChunks: 8, effort: "low" },
      origins: { maxChunks: "default" },
    });
    expect(text.stdout + json.stdout).not.toContain("hushhush");
  });

  test("trusts --config, but neither a clone's address nor its link", async () => {
    const { run, root } = project({ ".reticle.yaml": "baseURL: https://llm.test/v1" });
    expect((await run(["check"])).stderr).toContain("RETICLE_TRUSTED_HOSTS=llm.test");
    expect((await run(["check", "--config", ".reticle.yaml"])).exitCode).toBe(0);

    const outside = join(scratchFolder(), "other.yaml");
    writeFileSync(outside, "maxFiles: 1");
    rmSync(join(root, ".reticle.yaml"));
    symlinkSync(outside, join(root, ".reticle.yaml"));
    expect((await run(["check"])).stderr).toContain("leaves the repository");
  });

  test("--live makes one call, and fails with it", async () => {
    const server = await startModelServer({ check: { ok: true } });
    const { run } = project();
    const { stdout } = await run(["check", "--live", "--format", "json", ...server.flags]);
    expect([JSON.parse(stdout).live.ok, server.calls.length]).toEqual([true, 1]);
    server.handlers.check = new Raw({ status: 401 });
    expect(await run(["check", "--live", ...server.flags])).toMatchObject({
      exitCode: 3,
      stdout: expect.stringMatching(/wants a key, and none was sent.*Set OPENAI_API_KEY/),
    });
    server.handlers.check = new Raw({ status: 404, body: "404 page not found" });
    expect((await run(["check", "--live", ...server.flags])).stdout).toContain("often /v1");
  });

  test("warns of a cap without a price, which --live refuses as a review would", async () => {
    const server = await startModelServer({});
    const { run } = project({ ".reticle.yaml": "maxCostUsd: 2" });
    expect((await run(["check", ...server.flags])).stdout).toMatch(/Warning: .*modelPrices/);
    expect([(await run(["check", "--live", ...server.flags])).exitCode, server.calls]).toEqual([2, []]);
  });
});

describe("init", () => {
  test("writes a cap, and overwrites nothing", async () => {
    const { run, read, write } = project();
    await run(["init"]);
    expect(JSON.parse((await run(["check", "--format", "json"])).stdout).settings.maxCostUsd).toBe(2);
    write({ ".reticle.yaml": "# Ours.\n" });
    expect([(await run(["init"])).exitCode, read(".reticle.yaml")]).toEqual([2, "# Ours.\n"]);
  });

  test("adds a workflow without hiding lupe's file", async () => {
    const { run, read, root } = project({ ".lupe.yaml": "" });
    expect((await run(["init", "--workflow"])).stdout).toContain(".lupe.yaml works as it is");
    expect(read(".github/workflows/reticle.yml")).toContain("pull_request");
    expect(existsSync(join(root, ".reticle.yaml"))).toBe(false);
  });

  test.each([
    ["git@github.com:acme/reviewer.git", "acme/reviewer", "runs the Action of acme/reviewer"],
    ["https://git.example.com/acme/reviewer", "OWNER/reticle", "replace OWNER"],
  ])("installed from %s, its workflow uses %s", (origin, place, advice) => {
    const clone = createRepository({ "reticle.schema.json": "{}" });
    clone.git("remote", "add", "origin", origin);
    cpSync(dirname(builtCommand()), join(clone.root, "dist"), { recursive: true });
    const { root, read } = project();
    const args = [join(clone.root, "dist/cli.js"), "init", "--workflow"];
    expect(execFileSync(process.execPath, args, { cwd: root, env: clone.env, encoding: "utf8" })).toContain(advice);
    expect(read(".github/workflows/reticle.yml")).toContain(`\n      - uses: ${place}@v${VERSION}\n`);
  });
});

describe("learn", () => {
  test("adds, lists and forgets a fact, and takes no finding's id", async () => {
    const { run } = project();
    await run(["learn", "--fact", "Amounts are cents", "--path", "src/**"]);
    await run(["learn", "dead", "code"]);
    expect(await run(["learn", "3f2a9c0d41be"])).toMatchObject({ exitCode: 2, stderr: expect.stringContaining("id") });
    expect((await run(["learn", "--list"])).stdout).toBe('"dead code"\nfact "Amounts are cents" in src/**\n');
    await run(["learn", "--forget", "amounts are cents"]);
    expect((await run(["learn", "--list"])).stdout).toBe('"dead code"\n');
  });

  test("adds side by side, lists and forgets", async () => {
    const { run, root } = project({ ".lupe/learnings.json": '{"suppress": ["old"]}' });
    await Promise.all([run(["learn", "one"]), run(["learn", "two", "--path", "src/**"])]);
    await run(["learn", "--forget", "OLD"]);
    const { stdout } = await run(["learn", "--list"]);
    expect(stdout.trim().split("\n").toSorted()).toEqual(['"one"', '"two" in src/**']);
    expect(readdirSync(join(root, ".reticle"))).toEqual(["learnings.json"]);
  });

  test("takes a path that opens with a dot from the current folder", async () => {
    const { run } = project({ "src/a.js": "" });
    await run(["-C", "src", "learn", "one", "--path", "./*.js"]);
    await run(["-C", "src", "learn", "two", "--path", "../user.js"]);
    expect((await run(["learn", "--list"])).stdout).toBe('"one" in /src/*.js\n"two" in /user.js\n');
    expect((await run(["learn", "three", "--path", "../x"])).stderr).toContain("outside the repository");
  });

  test("refuses a blank phrase, and leaves a damaged file alone", async () => {
    const { run, read } = project({ ".reticle/learnings.json": "{" });
    expect((await run(["learn", " "])).stderr).toContain("blank phrase");
    expect((await run(["learn", "one"])).stderr).toContain(".reticle/learnings.json:1");
    expect(read(".reticle/learnings.json")).toBe("{");
  });
});

test("--pr plans and prints without writing, and publishes with --post", async () => {
  const github = await startGitHub({ files: { "user.js": "export const name = () => 1;\n" } });
  const pull = github.openPullRequest({ files: { "user.js": `${LINE}\n` } });
  const server = await startModelServer(ONE_BUG);
  const { run } = project();
  const flags = ["--pr", pull.url, "--format", "json", ...server.flags];

  expect(JSON.parse((await run(["plan", ...flags], github.env)).stdout).files).toMatchObject([{ outcome: "planned" }]);
  expect(JSON.parse((await run(["review", ...flags], github.env)).stdout).findings).toHaveLength(1);
  expect(pull.threads).toEqual([]);
  expect((await run(["review", ...flags, "--post"], github.env)).stderr).toContain("Published");
  expect(pull.threads).toHaveLength(1);
});

test("--pr without a value takes the pull request from CI, and is refused elsewhere", async () => {
  const github = await startGitHub({ files: { "user.js": "export const name = () => 1;\n" } });
  github.openPullRequest({ files: { "other.js": "export {};\n" } });
  const pull = github.openPullRequest({ files: { "user.js": `${LINE}\n` } });
  const { run } = project();
  const planned = async (env) => JSON.parse((await run(["plan", "--pr", "--format", "json"], env)).stdout);

  expect((await planned(pull.actionsEnv())).files).toMatchObject([{ path: "user.js" }]);
  expect((await planned(github.env)).error).toEqual({ code: "usage", message: expect.stringContaining("--pr URL") });
});

test("learn --from-forge stores a dismissed finding once", async () => {
  const {
    github,
    pull,
    run: review,
  } = await setUpPullRequest({ after: { "user.js": `${LINE}\n` }, handlers: ONE_BUG });
  await review();
  pull.react(pull.threads[0], "maintainer");
  pull.merge();
  const { run, read } = project();
  const learn = () => run(["learn", "--from-forge"], { ...github.env, GITHUB_REPOSITORY: github.name });

  expect((await learn()).stdout).toContain('Learned "The value can be null here"');
  expect((await learn()).stdout).toBe("Found 1 dismissed finding on merged pull requests, 0 of them new.\n");
  expect(JSON.parse(read(".reticle/learnings.json")).suppress).toMatchObject([{ path: "/user.js", source: pull.url }]);
});
