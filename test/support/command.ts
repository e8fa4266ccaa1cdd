import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { afterAll } from "vitest";
import { cleanEnvironment } from "./repository.ts";

const BUILD_SCRIPT = fileURLToPath(new URL("../../scripts/build.mjs", import.meta.url));
let folder;
afterAll(() => folder && rmSync(folder, { recursive: true, force: true }));

/** The bundle as it ships, built away from node_modules so that a missing part shows. */
export function builtCommand() {
  if (!folder) {
    folder = mkdtempSync(join(tmpdir(), "reticle-build-"));
    execFileSync(process.execPath, [BUILD_SCRIPT, folder]);
  }
  return join(folder, "cli.js");
}

export function startCommand(args, { cwd, env = cleanEnvironment(), input = "" }: any) {
  const child = spawn(process.execPath, [builtCommand(), ...args], { cwd, env });
  child.stdin.on("error", () => {}).end(input);
  const result = Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]).then(
    ([stdout, stderr, [exitCode]]) => ({ stdout, stderr, exitCode }),
  );
  return { child, result };
}

export function runCommand(args, options) {
  return startCommand(args, options).result;
}
