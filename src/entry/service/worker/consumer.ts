import { setTimeout as delay } from "node:timers/promises";
import { UnrecoverableError, Worker, type Job } from "bullmq";
import { QUEUE_NAME } from "../inbox.ts";
import { describeError } from "../log.ts";
import type { Timing } from "../timing.ts";
import { connectValkey, KEY_PREFIX } from "../valkey.ts";
import { MAX_TAKEOVERS, processJob, type JobContext } from "./process-job.ts";

const STALL_CHECKS_A_LEASE = 6;
const RETRY_COMMAND_MS = 1_000;
/** With the queue down, BullMQ would wait for ever to say that its last job is done. */
const CLOSE_TIMEOUT_MS = 5_000;

interface ConsumerOptions {
  url: string;
  concurrency: number;
  timing: Timing;
}

/** Takes jobs until the returned function is called, which waits for those under way. */
export function consumeJobs(context: JobContext, { url, concurrency, timing }: ConsumerOptions): () => Promise<void> {
  const underWay = new Set<Promise<void>>();
  const take = (job: Job): Promise<void> => {
    const work = withLease(job.id ?? "", (lost) => processJob(job, lost, context));
    underWay.add(work);
    return work.finally(() => underWay.delete(work));
  };

  const connection = connectValkey(url, "endless").on("error", () => {});
  const worker = new Worker(QUEUE_NAME, take, {
    connection,
    prefix: KEY_PREFIX,
    concurrency,
    lockDuration: timing.leaseMs,
    stalledInterval: Math.ceil(timing.leaseMs / STALL_CHECKS_A_LEASE),
    // BullMQ would fail such a job without a word on the pull request, so our own limit comes first.
    maxStalledCount: MAX_TAKEOVERS + 2,
    runRetryDelay: RETRY_COMMAND_MS,
    settings: { backoffStrategy: (attemptsMade) => timing.retryPausesMs[attemptsMade - 1] ?? 0 },
  });
  const withLease = watchLeases(worker, timing.leaseMs);
  worker.on("stalled", (job) => context.log.warn({ job }, "a silent worker's job is queued again"));
  worker.on("failed", (job, error) => {
    // A review that failed has logged why. This is for faults of the queue itself.
    if (!job?.finishedOn || error instanceof UnrecoverableError) return;
    context.log.error({ job: job.id, error: describeError(error) }, "the job is given up");
  });
  worker.on("error", (error) => {
    // An outage is logged once, by the worker's other connection.
    if (connection.status === "ready") context.log.warn({ error: describeError(error) }, "a queue command failed");
  });

  return async () => {
    const closed = worker.close();
    const giveUp = async (): Promise<void> => {
      do {
        await Promise.allSettled(underWay);
        await delay(CLOSE_TIMEOUT_MS, undefined, { ref: false });
      } while (underWay.size > 0);
    };
    await Promise.race([closed, giveUp()]);
    connection.disconnect();
  };
}

/** Runs a job's work with a signal that fires once the job may be another worker's. */
type WithLease = <Result>(jobId: string, work: (lost: AbortSignal) => Promise<Result>) => Promise<Result>;

/**
 * BullMQ hands a job on when its lock runs out, but does not stop the worker that had it. A worker cut off from the
 * queue hears nothing at all, so silence counts as loss.
 */
function watchLeases(worker: Worker, leaseMs: number): WithLease {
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
