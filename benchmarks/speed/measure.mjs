import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";

/** Reports the peak memory of the Node process that loads it. */
const REPORT_MEMORY = `data:text/javascript,process.on("exit",()=>console.error("peakKb",process.resourceUsage().maxRSS))`;

/** Runs a command under bash's `time`, whose CPU figure includes the processes that the command starts. */
export async function measure(command, { cwd, env }) {
  const script = `TIMEFORMAT="times %3R %3U %3S"; time "$@" >/dev/null`;
  const startedAt = performance.now();
  const child = spawn("bash", ["-c", script, "bash", ...command], { cwd, env, stdio: ["ignore", "ignore", "pipe"] });
  const [stderr, [exitCode]] = await Promise.all([text(child.stderr), once(child, "close")]);
  if (exitCode !== 0) throw new Error(`${command.join(" ")} exited with ${exitCode}:\n${stderr}`);
  const [wall, user, system] = /^times (.+)$/m.exec(stderr)[1].split(" ").map(Number);
  return { startedAt, wallMs: wall * 1000, cpuMs: (user + system) * 1000, stderr };
}

export async function peakMegabytes([node, ...args], place) {
  const { stderr } = await measure([node, "--import", REPORT_MEMORY, ...args], place);
  return Number(/^peakKb (\d+)$/m.exec(stderr)[1]) / 1024;
}

/** The median of each trial. They take turns, so that a busy moment of the machine falls on all alike. */
export async function medians(rounds, trials) {
  const samples = Object.keys(trials).map(() => []);
  for (let round = 0; round < rounds; round++) {
    for (const [index, trial] of Object.values(trials).entries()) samples[index].push(await trial());
  }
  return Object.fromEntries(Object.keys(trials).map((name, index) => [name, median(samples[index])]));
}

export function median(values) {
  return values.toSorted((a, b) => a - b)[values.length >> 1];
}
