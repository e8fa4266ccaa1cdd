import { execFile } from "node:child_process";
import { cpSync, mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { builtCommand } from "./support/command.ts";
import { startModelHub } from "./support/model-hub.ts";
import { CONFIRMED, found, startModelServer } from "./support/model-server.ts";
import { cleanEnvironment, scratchFolder } from "./support/repository.ts";

/** Runs the script in a copy of a built checkout, so that the real `dist` is left alone. */
async function start(flags, extraEnv = {}) {
  const root = scratchFolder();
  for (const path of ["scripts/start.mjs", "examples"]) {
    cpSync(new URL(`../${path}`, import.meta.url), join(root, path), { recursive: true });
  }
  mkdirSync(join(root, "src"));
  symlinkSync(dirname(builtCommand()), join(root, "dist"), "junction");

  const hub = await startModelHub({});
  const TMPDIR = scratchFolder();
  const env = cleanEnvironment({ HF_ENDPOINT: hub.url, TMPDIR, ...extraEnv });
  const output = await promisify(execFile)(process.execPath, ["scripts/start.mjs", ...flags], { cwd: root, env });
  // From Node 22 on, Node keeps compiled code there for the next run.
  return { ...output, hub, leftBehind: readdirSync(TMPDIR).filter((name) => name !== "node-compile-cache") };
}

test("when no model can be had, it says so and runs the built-in checks", async () => {
  const { stdout, stderr, leftBehind } = await start([]);

  expect(stderr).toMatch(/about [\d,]+ MB[^]*cannot be downloaded[^]*--provider none/);
  expect(stdout).toMatch(/no model read this change[^]*broken-import[^]*src\/receipt\.js:1/);
  expect(leftBehind).toEqual([]);
});

test("with a hosted model it downloads nothing, and shows the model the caller that the change breaks", async () => {
  const bug = { path: "src/discount.js", quote: "return Math.round(cents * (1 - rate));", title: "A negative price" };
  const server = await startModelServer({ find: found(bug), verify: CONFIRMED });
  const { stdout, hub } = await start(server.flags);

  expect(server.callsOf("find")[0].user).toContain("applyDiscount(plan.monthlyCents * 12, 15)");
  expect(stdout).toContain("A negative price");
  expect(stdout).toContain("broken-import");
  expect(hub.hubRequests).toEqual([]);
});
