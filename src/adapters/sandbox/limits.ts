import { spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { stripVTControlCharacters } from "node:util";
import type { TestResult } from "../../ports/sandbox.ts";

/** Each is for all the processes of a run together. */
export interface Limits {
  timeoutSeconds: number;
  memoryBytes: number;
  processes: number;
  outputBytes: number;
}

export const DEFAULT_LIMITS: Limits = {
  timeoutSeconds: 120,
  memoryBytes: 4 * 2 ** 30,
  processes: 256,
  outputBytes: 16 * 2 ** 20,
};

export interface ProcessUse {
  id: number;
  parent: number;
  bytes: number;
}

interface Job {
  /** The program and arguments that confine what follows them. */
  confine: [string, ...string[]];
  command: string;
  cwd: string;
  limits: Limits;
  listProcesses: () => Promise<ProcessUse[]>;
  signal: AbortSignal;
}

const WATCH_EVERY_MS = 100;
const KEPT_LENGTH = 32_000;
/** A write to the third pipe tells a sandbox that never started from a test that failed. */
const SHELL = ["/bin/sh", "-c", 'echo >&3 && exec /bin/sh -c "$0" 2>&1 3>&-'];
/** The shell's exit codes for a program that it cannot run. */
const NOT_RUNNABLE = new Set([126, 127]);

export async function runWithinLimits(job: Job): Promise<TestResult> {
  const { limits, signal } = job;
  const [program, ...args] = job.confine;
  const child = spawn(program, [...args, ...SHELL, job.command], {
    cwd: job.cwd,
    env: { PATH: "/usr/bin:/bin" },
    detached: true,
    stdio: ["ignore", "pipe", "pipe", "pipe"],
  });
  const chunks: Buffer[] = [];
  let [bytes, started] = [0, false];
  for (const stream of [child.stdout, child.stderr]) {
    stream?.on("data", (chunk: Buffer) => {
      if (bytes <= limits.outputBytes) chunks.push(chunk);
      bytes += chunk.length;
    });
  }
  child.stdio[3]?.on("data", () => (started = true));
  await once(child, "spawn");
  const closed = once(child, "close");
  const leader = Number(child.pid);

  const deadline = performance.now() + limits.timeoutSeconds * 1000;
  const excess = (family: ProcessUse[]): string | undefined => {
    if (signal.aborted) return "It was interrupted.";
    if (bytes > limits.outputBytes) return `It printed more than ${megabytes(limits.outputBytes)}.`;
    if (family.length > limits.processes) return `It started more than ${limits.processes} processes.`;
    if (family.reduce((sum, use) => sum + use.bytes, 0) > limits.memoryBytes)
      return `It used more than ${megabytes(limits.memoryBytes)} of memory.`;
    if (performance.now() < deadline) return undefined;
    return `It timed out after ${limits.timeoutSeconds} s. If tests need longer, raise reproduce.timeoutSeconds.`;
  };
  let cause: string | undefined;
  try {
    while (!cause && !(await Promise.race([closed, sleep(WATCH_EVERY_MS)]))) {
      const family = familyOf(leader, await job.listProcesses());
      cause = excess(family);
      if (cause) for (const { id } of family) kill(id);
    }
  } finally {
    kill(-leader);
    for (const stream of child.stdio) stream?.destroy();
    await closed;
  }

  const output = shorten(Buffer.concat(chunks).toString());
  if (!started) cause ??= "The sandbox did not start.";
  if (NOT_RUNNABLE.has(Number(child.exitCode))) cause ??= "A program that the command needs is not in the sandbox.";
  if (cause) return { status: "could-not-run", cause, output };
  return { status: child.exitCode === 0 ? "passed" : "failed", output };
}

function familyOf(leader: number, all: ProcessUse[]): ProcessUse[] {
  const family = new Set(all.filter(({ id }) => id === leader));
  for (const { id } of family) for (const use of all) if (use.parent === id) family.add(use);
  return [...family];
}

function kill(id: number): void {
  try {
    process.kill(id, "SIGKILL");
  } catch {
    // It has ended by itself.
  }
}

/** Cuts between lines, since half a secret would escape masking. */
function shorten(output: string): string {
  if (output.length <= 2 * KEPT_LENGTH) return stripVTControlCharacters(output);
  const start = output.slice(0, output.lastIndexOf("\n", KEPT_LENGTH) + 1);
  const end = output.slice(-KEPT_LENGTH).replace(/^[^\n]*/, "");
  return stripVTControlCharacters(`${start}[output left out]${end}`);
}

function megabytes(bytes: number): string {
  return `${Math.round(bytes / 2 ** 20)} MB`;
}
