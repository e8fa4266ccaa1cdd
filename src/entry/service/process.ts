import { once } from "node:events";
import type { Environment } from "../../settings/settings.ts";
import { loadConfig, type ServiceConfig } from "./config.ts";
import { createLog, type Log } from "./log.ts";
import { TIMING, type Timing } from "./timing.ts";

/** What `serve` and `worker` both start from. */
export interface Setup {
  config: ServiceConfig;
  env: Environment;
  log: Log;
  timing: Timing;
}

export interface Running {
  /** Undefined if it does not listen. */
  url: string | undefined;
  /** Finishes what it has taken on, and takes on no more. */
  stop(): Promise<void>;
}

interface ProcessContext {
  cwd: string;
  env: Environment;
  stdout: { write(text: string): void };
  signal: AbortSignal;
}

/** Runs a process of the service until the signal, then drains it. */
export async function runUntilStopped<Flags extends { config: string }>(
  start: (setup: Setup, flags: Flags) => Promise<Running>,
  flags: Flags,
  { cwd, env, stdout, signal }: ProcessContext,
): Promise<void> {
  const log = createLog(stdout);
  const config = await loadConfig(cwd, flags.config);
  const running = await start({ config, env, log, timing: TIMING }, flags);
  log.info({ url: running.url, forges: config.forges }, "started");
  if (!signal.aborted) await once(signal, "abort");
  log.info("draining");
  await running.stop();
  log.info("stopped");
}
