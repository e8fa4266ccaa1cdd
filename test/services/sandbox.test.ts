import { execFileSync, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { chmodSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { buildSync } from "esbuild";
import { describe, expect, onTestFinished, test } from "vitest";
import { openSandbox } from "../../src/adapters/sandbox/open.ts";
import { checkSandbox } from "../../src/review/reproduce/check.ts";
import { proposeRunner } from "../../src/review/reproduce/runners.ts";
import { cleanEnvironment, createRepository, scratchFolder } from "../support/repository.ts";

async function open({ root, env }, options = {}) {
  const tmp = scratchFolder();
  const sandbox = await openSandbox({
    repository: { cwd: root, env: { ...env, TMPDIR: tmp } },
    checkout: root,
    base: { commit: "HEAD" },
    head: "working-tree",
    command: "sh {file}",
    ...options,
  });
  onTestFinished(() => sandbox.close());
  const script = (content, more = {}) =>
    sandbox.run({ side: "head", file: "t", files: [{ path: "t", content }], ...more });
  return { ...sandbox, script, tmp };
}

const project = (files = {}) =>
  createRepository({ ".gitignore": "node_modules\n.env\nbuilt\n", a: "base\n", ...files });

function isRunning(marker) {
  return readdirSync("/proc").some((id) => {
    try {
      return readFileSync(`/proc/${id}/cmdline`, "utf8").includes(marker);
    } catch {
      return false;
    }
  });
}

describe("the copy", () => {
  test("holds the side that is asked for, at the checkout's path, fresh for each run", async () => {
    const repository = project({ gone: "", ".gitattributes": "a export-ignore\n" });
    repository.write({ a: "staged\n" });
    repository.git("add", "a");
    repository.write({ a: "edited\n", untracked: "", gone: null });
    const show = "pwd; cat a; ls; echo spoiled > a";
    const { script } = await open(repository);
    expect((await script(show)).output).toBe(`${repository.root}\nedited\na\nt\nuntracked\n`);
    expect((await script(show, { side: "base" })).output).toBe(`${repository.root}\nbase\na\ngone\nt\n`);
    expect(await script("cat a; exit 1")).toEqual({ status: "failed", output: "edited\n" });
    expect((await (await open(repository, { head: "index" })).script("cat a")).output).toBe("staged\n");
    expect(repository.git("status", "--porcelain")).toBe("MM a\n D gone\n?? untracked");
  });

  test("comes from a bare repository too", async () => {
    const { git, env } = project();
    const root = scratchFolder();
    git("clone", "--bare", ".", root);
    const { script } = await open({ root, env }, { checkout: undefined, head: { commit: "main" } });
    expect(await script("cat a")).toEqual({ status: "passed", output: "base\n" });
  });

  test("shows dependencies and named paths read-only, and no other ignored file", async () => {
    const repository = project();
    repository.write({ "node_modules/x": "1", "new/node_modules/x": "2", "built/x": "3", ".env": "private" });
    for (const path of ["node_modules/x", "built/x"]) chmodSync(join(repository.root, path), 0o666);
    const { script } = await open(repository, { paths: ["./built/"] });
    expect((await script("cat node_modules/x new/node_modules/x built/x", { side: "base" })).output).toBe("123");
    for (const attempt of ["cat .env", "ls .git", "echo > node_modules/x", "echo > built/x"]) {
      expect((await script(attempt)).status, attempt).toBe("failed");
    }
  });

  test.each(["..", "/", ".", ".git", "link", "absent"])("refuses %s in reproduce.paths", async (path) => {
    const repository = project();
    symlinkSync(scratchFolder(), join(repository.root, "link"));
    await expect(open(repository, { paths: [path] })).rejects.toThrow("reproduce.paths");
  });

  test("cannot be left by a path or a symlink", async () => {
    const [repository, outside] = [project(), scratchFolder()];
    writeFileSync(join(outside, "private"), "private");
    chmodSync(outside, 0o777);
    for (const name of ["out", "vendor"]) symlinkSync(outside, join(repository.root, name));
    repository.commit();
    const { run, script } = await open(repository);
    for (const path of ["../x", join(outside, "x"), "out/x", ".git/x"]) {
      expect((await run({ side: "head", file: "a", files: [{ path, content: "" }] })).status).toBe("could-not-run");
    }
    expect((await script("cat out/private || cat vendor/private || touch out/x")).status).toBe("failed");
    expect(readdirSync(outside)).toEqual(["private"]);
  });
});

describe("a test", () => {
  test.each(["sh {file}", 'sh "{file}"', "sh '{file}'"])("is only a path in %s", async (command) => {
    const { run } = await open(project(), { command });
    const at = (file) => run({ side: "head", file, files: [{ path: file, content: "echo ran" }] });
    expect(await at("app/(shop)/[id]/é b.sh")).toEqual({ status: "passed", output: "ran\n" });
    for (const file of ["a;echo x", "$(echo x)", "`echo x`", "a'b", "-v", "./-v"]) {
      expect(await at(file)).toMatchObject({ status: "could-not-run", output: "" });
    }
  });

  test("sees neither our environment nor the home folder, though its program lives there", async () => {
    const home = scratchFolder();
    const env = cleanEnvironment({ API_KEY: "private", PATH: `${home}/.tool/bin:${process.env.PATH}` }, home);
    const tool = { ".tool/bin/runner": '#!/bin/sh\nsh "$1"', ".tool/credentials": "private", notes: "private" };
    createRepository(tool, home);
    chmodSync(join(home, ".tool/bin/runner"), 0o755);
    const { script } = await open({ ...project(), env }, { command: "runner {file}" });
    const { output } = await script(
      `env; cat /proc/*/environ ${home}/notes ${home}/.tool/credentials; touch ~/x && echo ran`,
    );
    expect(output).toMatch(/ran\n$/);
    expect(output).not.toContain("private");
  });

  test("is not root, and has no capabilities", async () => {
    const { output } = await (await open(project())).script("id -u; grep CapEff /proc/self/status");
    expect(output).toMatch(/^[1-9]\d*\nCapEff:\s0+\n$/);
  });

  test("has a loopback of its own, and not ours", async () => {
    const server = createServer((socket) => socket.end());
    await once(server.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void server.close());
    const connect = `net.connect(${server.address().port}, "localhost", process.exit)`;
    const { script } = await open(project(), { command: "node {file}" });
    const start = 'const net = require("net");';
    expect((await script(start + connect)).output).toContain("ECONNREFUSED");
    const own = await script(`${start} net.createServer().listen(${server.address().port}, () => ${connect})`);
    expect(own.status).toBe("passed");
  });

  test.each([
    ["timed out", { timeoutSeconds: 0.3 }, "sleep 600"],
    ["processes", { processes: 10 }, "for n in $(seq 20); do setsid sleep 600 & done; wait"],
    ["memory", { memoryBytes: 2 ** 27 }, `node -e 'b = Buffer.alloc(2 ** 28, 1); setInterval(() => b, 1000)'`],
    ["printed", { outputBytes: 2 ** 20 }, "yes"],
  ])("is stopped at a limit: %s", async (cause, limits, content) => {
    const result = await (await open(project(), { limits })).script(content);
    expect(result).toMatchObject({ status: "could-not-run", cause: expect.stringContaining(cause) });
    expect(result.output.length).toBeLessThan(65_000);
  });

  test("leaves nothing behind when it ends or is interrupted", async () => {
    const { script, close, tmp } = await open(project());
    const marker = randomUUID();
    const linger = `m=${marker}; setsid sh -c 'sleep 600; :' $m & mkdir -p d/e; chmod 0 d;`;
    expect((await script(linger)).status).toBe("passed");
    await expect.poll(() => isRunning(marker), { timeout: 30_000 }).toBe(false);

    const abort = new AbortController();
    const running = script(`${linger} wait`, { signal: abort.signal });
    await expect.poll(() => isRunning(marker), { timeout: 30_000 }).toBe(true);
    abort.abort();
    await expect(running).rejects.toMatchObject({ code: "interrupted" });
    await expect.poll(() => isRunning(marker), { timeout: 30_000 }).toBe(false);
    await close();
    expect(readdirSync(tmp)).toEqual([]);
  });

  test("leaves nothing behind when reticle is killed", async () => {
    const [marker, tmp, outfile] = [randomUUID(), scratchFolder(), join(scratchFolder(), "run.mjs")];
    const { root, env } = project({ t: `sh -c 'sleep 600; :' ${marker}` });
    const contents = `import { openSandbox } from "../../src/adapters/sandbox/open.ts";
      const repository = { cwd: process.cwd(), env: process.env };
      const sandbox = await openSandbox({ repository, head: "index", command: "sh {file}" });
      await sandbox.run({ side: "head", file: "t" });`;
    buildSync({
      stdin: { contents, resolveDir: import.meta.dirname },
      outfile,
      bundle: true,
      platform: "node",
      format: "esm",
    });
    const child = spawn(process.execPath, [outfile], { cwd: root, env: { ...env, TMPDIR: tmp } });
    await expect.poll(() => isRunning(marker), { timeout: 30_000 }).toBe(true);
    child.kill("SIGKILL");
    await expect.poll(() => [isRunning(marker), readdirSync(tmp)], { timeout: 30_000 }).toEqual([false, []]);
  });
});

test("refuses with the cure where bwrap is absent or does not work", async () => {
  const [repository, bin] = [project(), scratchFolder()];
  symlinkSync(execFileSync("which", ["git"], { encoding: "utf8" }).trim(), join(bin, "git"));
  const bare = { ...repository, env: { ...repository.env, PATH: bin } };
  await expect(open(bare)).rejects.toThrow(/not on the PATH.*bubblewrap/);
  writeFileSync(join(bin, "bwrap"), "#!/bin/sh\necho 'uid map: Permission denied' >&2; exit 1", { mode: 0o755 });
  await expect(open(bare)).rejects.toThrow(/uid map: Permission denied.*sysctl/);
});

describe("the proposed command", () => {
  const manifest = (script) => JSON.stringify({ type: "module", scripts: { test: script } });
  const javascript = (from) => (value) =>
    `import { test } from "${from}"; test("t", () => { if (${value} !== 1) throw Error("symptom") });`;

  test.each([
    ["node:test", { "package.json": manifest("node --test") }, (name) => `${name}.test.js`, javascript("node:test")],
    [
      "vitest",
      { "package.json": manifest("vitest"), "vitest.config.js": "export default {};" },
      (name) => `${name}.test.js`,
      javascript("vitest"),
    ],
    [
      "go test",
      { "go.mod": "module shop\n" },
      (name) => `cart/${name}_test.go`,
      (value) =>
        `package cart\nimport "testing"\nfunc TestV${value}(t *testing.T) { if ${value} != 1 { t.Fatal("symptom") } }`,
    ],
  ])("runs one file with %s", async (name, files, pathOf, testOf) => {
    const all = { ...files, [pathOf("bad")]: testOf(2), [pathOf("good")]: testOf(1) };
    const repository = project(all);
    if (name === "vitest") symlinkSync(join(process.cwd(), "node_modules"), join(repository.root, "node_modules"));
    const { command } = proposeRunner(Object.keys(all), all["package.json"]);
    const sandbox = await open(repository, { command });
    const bad = await sandbox.run({ side: "base", file: pathOf("bad") });
    expect(bad).toMatchObject({ status: "failed", output: expect.stringContaining("symptom") });
    expect(await checkSandbox(sandbox, command, Object.keys(all))).toEqual({ ok: true, file: pathOf("good") });
  });

  test.each([
    ["node --test {file}", /Missing: \.\/built\/x\.js.*reproduce\.paths/],
    ["no-such-runner {file}", /Missing: no-such-runner\. Install/],
  ])("%s is checked, and what it lacks is named", async (command, problem) => {
    const repository = project({ "a.test.js": 'require("./built/x.js")' });
    repository.write({ "built/x.js": "" });
    const check = await checkSandbox(await open(repository, { command }), command, ["a.test.js"]);
    expect(check.problem).toMatch(problem);
  });
});
