import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { buildSync } from "esbuild";
import { expect, test } from "vitest";

function runWatched(frozenMs, work) {
  const resolveDir = fileURLToPath(new URL("../../src/entry/service/worker", import.meta.url));
  const contents = `import { startWatchdog } from "./watchdog.ts"; const stop = startWatchdog(${frozenMs}); ${work}`;
  const { outputFiles } = buildSync({ stdin: { contents, resolveDir }, bundle: true, platform: "node", write: false });
  return spawnSync(process.execPath, [], { input: outputFiles[0].text, encoding: "utf8", env: {}, timeout: 60_000 });
}

test("a process that never yields is ended, with a line in its log", () => {
  const { stdout, status, error } = runWatched(80, "Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);");
  expect([JSON.parse(stdout).level, error]).toEqual(["fatal", undefined]);
  expect(status).not.toBe(0);
});

test("one that only waits is left alone", () => {
  expect(runWatched(1_000, "setTimeout(stop, 1_800);")).toMatchObject({ stdout: "", status: 0 });
});
