import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { buildSync } from "esbuild";
import { expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { createRepository, scratchFolder } from "../../test/support/repository.ts";
import { openStateFile } from "./state-file.ts";

const format = { name: "notes", version: 2, parse: (stored) => z.array(z.string()).parse(stored) };
const add =
  (note) =>
  (notes = []) => [...notes, note];

async function open({ root, env }) {
  const warnings = [];
  return { warnings, ...(await openStateFile({ cwd: root, env }, format, (warning) => warnings.push(warning))) };
}

/** Starts processes in which `body` has the open `file`. */
function writersIn({ root, env }, body) {
  const outfile = join(scratchFolder(), "writer.mjs");
  const contents = `import { openStateFile } from "./state-file.ts"; import { writeSync } from "node:fs";
    const format = { name: "notes", version: 2, parse: (stored) => stored };
    const file = await openStateFile({ cwd: ".", env: process.env }, format, () => process.exit(9)); ${body}`;
  const stdin = { contents, resolveDir: import.meta.dirname };
  buildSync({ stdin, outfile, bundle: true, platform: "node", format: "esm" });
  return () => {
    const child = spawn(process.execPath, [outfile], { cwd: root, env });
    onTestFinished(() => void child.kill("SIGKILL"));
    return child;
  };
}

test("a branch's state follows it into a worktree, and a detached HEAD has its own", async () => {
  const repository = createRepository({ a: "" });
  const { git, env } = repository;
  for (const branch of ["a/b", "a-b"]) {
    git("switch", "--quiet", "--create", branch);
    await (await open(repository)).update(add(branch));
  }
  git("switch", "--quiet", "--detach");
  await (await open(repository)).update(add("detached"));

  const [linked, detached] = [scratchFolder(), scratchFolder()];
  git("worktree", "add", linked, "a/b");
  git("worktree", "add", "--detach", detached);
  expect(await (await open({ root: linked, env })).read()).toEqual(["a/b"]);
  expect(await (await open({ root: detached, env })).read()).toBeUndefined();
  expect(await (await open(repository)).read()).toEqual(["detached"]);
  expect(git("status", "--porcelain", "--ignored")).toBe("");
});

test("state follows a branch through renames, and not to a new branch of the old name", async () => {
  const repository = createRepository({ a: "" });
  const { git } = repository;
  const notesOf = async (branch) => (git("switch", "--quiet", branch), (await open(repository)).read());
  for (const branch of ["one", "two"]) {
    git("switch", "--quiet", "--create", branch);
    await (await open(repository)).update(add(branch));
  }
  for (const names of ["one spare", "two one", "spare fix/it"]) git("branch", "--move", ...names.split(" "));
  git("switch", "--quiet", "--create", "two");
  expect(await (await open(repository)).update(add("new"))).toEqual(["new"]);
  expect([await notesOf("fix/it"), await notesOf("one"), await notesOf("two")]).toEqual([["one"], ["two"], ["new"]]);
});

test.each(["", '{"version":2,"sta', "[]", '{"version":2,"state":7}'])(
  "reports and keeps the damaged %j",
  async (text) => {
    const file = await open(createRepository());
    await file.update(add("one"));
    writeFileSync(file.path, text);
    expect(await file.read()).toBeUndefined();
    expect(file.warnings).toHaveLength(1);
    expect(readFileSync(/kept as (.*)\.$/.exec(file.warnings[0].message)[1], "utf8")).toBe(text);
    expect(await file.update(add("two"))).toEqual(["two"]);
  },
);

test("leaves a later version's file, and does not take an unreadable one for empty", async () => {
  const file = await open(createRepository());
  await file.update(add("one"));
  writeFileSync(file.path, '{"version":3}');
  await expect(file.update(add("two"))).rejects.toThrow("Upgrade reticle");
  expect(readFileSync(file.path, "utf8")).toBe('{"version":3}');
  expect(readdirSync(dirname(file.path))).toHaveLength(1);

  rmSync(file.path);
  mkdirSync(file.path);
  await expect(file.read()).rejects.toMatchObject({ code: "storage" });
});

test("loses no finished update while writers race and are killed", async () => {
  const repository = createRepository();
  const start = writersIn(
    repository,
    `for (let n = 0; ; n++) {
      await file.update((notes = []) => [...notes, process.pid + "-" + n]);
      writeSync(1, process.pid + "-" + n + " ");
      await new Promise((resolve) => setTimeout(resolve, 2));
    }`,
  );
  const finished = await Promise.all(
    [10, 20, 30, 40].map(async (count) => {
      const child = start();
      let output = "";
      child.stdout.on("data", (text) => (output += text).split(" ").length > count && child.kill("SIGKILL"));
      await once(child, "close");
      return output.trim().split(" ");
    }),
  );
  const file = await open(repository);
  expect(finished.flat().length).toBeGreaterThanOrEqual(100);
  expect(await file.update(add("last"))).toEqual(expect.arrayContaining(finished.flat()));
  expect(file.warnings).toEqual([]);
});

test("takes over from a writer that stalls, which then starts again", async () => {
  const repository = createRepository();
  const child = writersIn(
    repository,
    `await file.update((notes = []) => {
      if (notes.length === 0) writeSync(1, "holding"), process.kill(process.pid, "SIGSTOP");
      return [...notes, "slow"];
    });`,
  )();
  await once(child.stdout, "data");
  const file = await open(repository);
  await file.update(add("quick"));
  child.kill("SIGCONT");
  await once(child, "close");
  expect(await file.read()).toEqual(["quick", "slow"]);
  expect(readdirSync(dirname(file.path))).toHaveLength(1);
});
