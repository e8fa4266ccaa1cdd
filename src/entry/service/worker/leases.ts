import type { Worker } from "bullmq";

/** Runs a job's work with a signal that fires once the job may be another worker's. */
export type WithLease = <Result>(jobId: string, work: (lost: AbortSignal) => Promise<Result>) => Promise<Result>;

/**
 * BullMQ hands a job on when its lock runs out, but does not stop the worker that had it. A worker cut off from the
 * queue hears nothing at all, so silence counts as loss.
 */
export function watchLeases(worker: Worker, leaseMs: number): WithLease {
  const leases = new Set<{ jobId: string; lose(): void; timer: NodeJS.Timeout }>();
  worker.on("locksRenewed", ({ jobIds }) => {
    for (const lease of leases) if (jobIds.includes(lease.jobId)) lease.timer.refresh();
  });
  worker.on("lockRenewalFailed", (jobIds) => {
    for (const lease of leases) if (jobIds.includes(lease.jobId)) lease.lose();
  });

  return async (jobId, work) => {
    const lost = new AbortController();
    const lose = (): void => lost.abort();
    const lease = { jobId, lose, timer: setTimeout(lose, leaseMs) };
    leases.add(lease);
    try {
      return await work(lost.signal);
    } finally {
      clearTimeout(lease.timer);
      leases.delete(lease);
    }
  };
}
