import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { builtCommand } from "../command.ts";
import { cleanEnvironment, scratchFolder } from "../repository.ts";
import { SECRET } from "./deliveries.ts";

export const SECRETS = { GITHUB_WEBHOOK_SECRET: SECRET, GITEA_WEBHOOK_SECRET: SECRET, GITLAB_WEBHOOK_SECRET: SECRET };

/** Of the model server's two models. */
export const PRICES = { finder: { input: 1, output: 1 }, verifier: { input: 1, output: 1 } };

/**
 * `serve` or `worker` from the bundle, on a free port and with a home of its own, as on another machine.
 * `logs` fills as it runs; a line that is not JSON fails the test.
 */
export async function startProcess(command, { config, env, flags = [] }: any) {
  const cwd = scratchFolder();
  writeFileSync(join(cwd, "service.yaml"), JSON.stringify(config));
  const args = [builtCommand(), command, "--config", "service.yaml", "--port", "0", ...flags];
  const child = spawn(process.execPath, args, { cwd, env: cleanEnvironment(env), stdio: ["ignore", "pipe", "pipe"] });
  const ended = Promise.all([once(child, "exit"), text(child.stderr)]).then(([[exitCode], stderr]) => ({
    exitCode,
    stderr,
  }));
  const end = (signal) => (child.kill(signal), ended);
  onTestFinished(() => end("SIGKILL").then(() => {}));

  const logs: any[] = [];
  const url: string = await new Promise((resolve, reject) => {
    void ended.then(({ stderr }) => reject(new Error(`${command} ended: ${stderr}`)));
    createInterface(child.stdout).on("line", (line) => {
      logs.push(JSON.parse(line));
      if (logs.at(-1).msg === "started") resolve(logs.at(-1).url);
    });
  });
  return { url, pid: child.pid!, logs, end };
}

/** The samples of `/metrics`, by name and labels as written. */
export async function readMetrics(url): Promise<Record<string, number>> {
  const lines = (await (await fetch(`${url}/metrics`)).text()).split("\n").filter((line) => /^\w/.test(line));
  return Object.fromEntries(lines.map((line) => line.split(" ")).map(([name, value]) => [name, Number(value)]));
}

export async function isIdle(serverUrl) {
  const metrics = await readMetrics(serverUrl);
  return ["waiting", "delayed", "active"].every((state) => metrics[`reticle_queue_jobs{state="${state}"}`] === 0);
}

export const endedReviews = (...processes) =>
  processes
    .flatMap(({ logs }) => logs.filter(({ msg }) => msg === "review ended"))
    .sort((a, b) => a.time.localeCompare(b.time));
