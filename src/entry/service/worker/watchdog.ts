import { Worker } from "node:worker_threads";

const CHECKS = 8;

// Source text, because a bundle has no file to start a thread from. It counts its own checks and reads no clock, so a
// machine that was suspended is not taken for a frozen process.
const WATCHER = `
const { workerData: { silentChecks, checkMs } } = process.getBuiltinModule("node:worker_threads");
setInterval(() => {
  if (Atomics.add(silentChecks, 0, 1) < ${CHECKS}) return;
  const line = { level: "fatal", time: new Date(), pid: process.pid, msg: "a review froze this worker, so it ends" };
  try {
    process.getBuiltinModule("node:fs").writeSync(1, JSON.stringify(line) + "\\n");
  } finally {
    process.kill(process.pid, "SIGKILL");
  }
}, checkMs);`;

/**
 * Ends the process once its event loop has stood still for `frozenMs`, until the returned function is called. No
 * deadline can stop a computation that never yields, and a repository's files are input to many.
 */
export function startWatchdog(frozenMs: number): () => Promise<unknown> {
  const silentChecks = new Int32Array(new SharedArrayBuffer(Int32Array.BYTES_PER_ELEMENT));
  const checkMs = frozenMs / CHECKS;
  const heartbeat = setInterval(() => Atomics.store(silentChecks, 0, 0), checkMs);
  const watcher = new Worker(WATCHER, { eval: true, workerData: { silentChecks, checkMs }, execArgv: [] });
  return () => {
    clearInterval(heartbeat);
    return watcher.terminate();
  };
}
