import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { freePort } from "./free-port.ts";
import { cleanEnvironment } from "./repository.ts";

/** Their threads spin while they wait for each other, which on a busy machine is far slower than one thread. */
export const SERVER_THREADS = 1;
const START_ATTEMPTS = 600;
const START_INTERVAL_MS = 200;

/** Starts a program from PATH on a free loopback port, and waits until `readyPath` answers. */
async function startServer(program, describeLaunch, readyPath) {
  const port = await freePort();
  const home = mkdtempSync(join(tmpdir(), "reticle-test-"));
  const { args, env } = describeLaunch(port);
  const child = spawn(program, args, { env: cleanEnvironment(env, home), stdio: ["ignore", "ignore", "pipe"] });
  let log = "";
  child.stderr.on("data", (chunk) => (log += chunk));
  await once(child, "spawn").catch(() => {
    throw new Error(`${program} is not on PATH. Run .ci/install-services.`);
  });

  const exited = once(child, "exit");
  const stop = async () => {
    child.kill();
    await exited;
    rmSync(home, { recursive: true, force: true });
  };
  const url = `http://127.0.0.1:${port}`;
  for (let attempt = 0; attempt < START_ATTEMPTS && child.exitCode === null; attempt++) {
    const response = await fetch(url + readyPath).catch(() => undefined);
    if (response?.ok) return { url, stop, log: () => log };
    await sleep(START_INTERVAL_MS);
  }
  await stop();
  throw new Error(`${program} did not start:\n${log}`);
}

export function startOllama() {
  const launch = (port) => ({ args: ["serve"], env: { OLLAMA_HOST: `127.0.0.1:${port}`, OLLAMA_NO_CLOUD: "1" } });
  return startServer("ollama", launch, "/api/version");
}

export function startLlamaServer(modelPath, contextWindow) {
  const flags = [
    "--model",
    modelPath,
    "--ctx-size",
    String(contextWindow),
    "--parallel",
    "1",
    "--temp",
    "0",
    "--offline",
  ];
  const launch = (port) => ({
    args: [...flags, "--threads", String(SERVER_THREADS), "--host", "127.0.0.1", "--port", String(port)],
  });
  return startServer("llama-server", launch, "/health");
}
