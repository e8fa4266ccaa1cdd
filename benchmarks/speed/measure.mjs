import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";

/** Reports the peak memory of the Node process that loads it. */
const REPORT_MEMORY = `data:text/javascript,process.on("exit",()=>console.error("peakKb",process.resourceUsage().maxRSS))`;

/** Runs a command under bash's `time`, whose CPU figure includes the processes that the command starts. */
export async function measure(command, { cwd, env, okExitCodes = [0] }) {
  const script = `TIMEFORMAT="times %3R %3U %3S"; time "$@"`;
  const startedAt = performance.now();
  const child = spawn("bash", ["-c", script, "bash", ...command], { cwd, env, stdio: ["ignore", "pipe", "pipe"] });
  const [stdout, stderr, [exitCode]] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    once(child, "close"),
  ]);
  if (!okExitCodes.includes(exitCode)) throw new Error(`${command.join(" ")} exited with ${exitCode}:\n${stderr}`);
  const [wall, user, system] = /^times (.+)$/m.exec(stderr)[1].split(" ").map(Number);
  return { startedAt, wallMs: wall * 1000, cpuMs: (user + system) * 1000, stdout, stderr };
}

export async function measureWithMemory([node, ...args], place) {
  const run = await measure([node, "--import", REPORT_MEMORY, ...args], place);
  return { ...run, megabytes: Number(/^peakKb (\d+)$/m.exec(run.stderr)[1]) / 1024 };
}

/** For each trial, the median of each of its figures. They take turns, so that a busy moment falls on all alike. */
export async function medians(rounds, trials) {
  const named = Object.entries(trials).filter(([, trial]) => trial);
  const samples = named.map(() => []);
  for (let round = 0; round < rounds; round++) {
    for (const [index, [, trial]] of named.entries()) samples[index].push(await trial());
  }
  const summarise = (runs) =>
    Object.fromEntries(["wallMs", "cpuMs", "megabytes"].map((key) => [key, median(runs.map((run) => run[key]))]));
  return Object.fromEntries(named.map(([name], index) => [name, summarise(samples[index])]));
}

export function median(values) {
  return values.toSorted((a, b) => a - b)[values.length >> 1];
}
