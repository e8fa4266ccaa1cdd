import { UnrecoverableError, WaitingError, type Job } from "bullmq";
import * as z from "zod";
import { ReticleError } from "../../../core/error.ts";
import type { ServiceConfig } from "../config.ts";
import { FOLLOW_UP, type Inbox, type Pending } from "../inbox.ts";
import { JOB, keyOf, type Address } from "../job.ts";
import { describeError, type Log } from "../log.ts";
import { failedAttempt, type Attempt } from "./attempt.ts";
import type { CatchUp } from "./catch-up.ts";
import type { Measurement } from "./metrics.ts";
import type { Reviewer } from "./reviewer.ts";

/** A job that has outlived more workers than this is probably what kills them. */
export const MAX_TAKEOVERS = 2;
const TOO_MANY_TAKEOVERS =
  `${MAX_TAKEOVERS + 1} workers in a row stopped during it, perhaps out of memory, or frozen by a glob with many wildcards. ` +
  "Check the settings, or comment `/reticle review` to try again.";

/** A job's progress: what its attempts have spent since the last delivery. */
const SPENDING = z.object({ stamp: z.string(), usd: z.number() });

export interface JobContext {
  config: Pick<ServiceConfig, "allows">;
  inbox: Inbox;
  catchUp: Pick<CatchUp, "remember" | "postpone">;
  reviewer: Reviewer;
  log: Log;
  record(measurement: Measurement): void;
}

type Outcome = Attempt["outcome"] | "retrying" | "handed-over";

/** One attempt at a job. It rejects to have BullMQ try again. Valkey keeps those messages, so they quote nothing. */
export async function processJob(job: Job, lost: AbortSignal, context: JobContext): Promise<void> {
  const { config, inbox, catchUp } = context;
  const address = JOB.safeParse(job.data).data?.address;
  if (!address) {
    context.log.error({ job: job.id }, "this worker cannot read the job; upgrade workers before `reticle serve`");
    throw new Error("unreadable");
  }
  const log = context.log.child({ job: job.id, pullRequest: keyOf(address), attempt: job.attemptsMade + 1 });
  const pending = await inbox.read(address);
  if (pending.triggers.length === 0) return;
  if (!config.allows(address)) {
    log.warn("the repository is not among this worker's repositories");
    await pending.clear();
    return;
  }

  const startedAt = Date.now();
  log.info({ triggers: [...new Set(pending.triggers.map(({ kind }) => kind))] }, "review started");
  const attempt = await attemptJob(job, { address, pending, lost }, context.reviewer);
  const outcome = decide(job, attempt, lost);
  const isFinal = outcome === attempt.outcome;
  const shown = isFinal && attempt.error ? await context.reviewer.report(address, attempt) : undefined;

  const { review, error } = attempt;
  const seconds = (Date.now() - startedAt) / 1000;
  const waitedSeconds = job.attemptsStarted === 1 ? Math.max(0, startedAt - job.timestamp) / 1000 : undefined;
  const costUsd = review?.usage.costUsd ?? attempt.costUsd ?? 0;
  context.record({ forge: address.forge, outcome, waitedSeconds, seconds, costUsd });
  const facts = review && { head: review.change.head, since: review.change.since, findings: review.findings.length };
  const entry = { outcome, seconds, ...facts, ...review?.usage, error: error && describeError(error), shown };
  log[outcome === "failed" ? "error" : "info"](entry, "review ended");

  // This error makes BullMQ let go of the job without counting an attempt.
  if (outcome === "handed-over") throw new WaitingError();
  if (outcome === "retrying") throw new Error(outcome);
  await catchUp.remember(address, attempt.version);
  if (attempt.isPostponed && attempt.trigger) await catchUp.postpone(address, attempt.trigger);
  // A superseded review has answered nothing. The newer head's webhook may be lost, so it is looked for, but only once.
  if (outcome !== "superseded") await pending.clear();
  else if (job.name !== FOLLOW_UP) await inbox.followUp(address);
  if (outcome === "failed") throw new UnrecoverableError(describeError(error).code);
}

async function attemptJob(
  job: Job,
  { address, pending, lost }: { address: Address; pending: Pending; lost: AbortSignal },
  reviewer: Reviewer,
): Promise<Attempt> {
  if (job.stalledCounter > MAX_TAKEOVERS) return failedAttempt(new ReticleError("too-large", TOO_MANY_TAKEOVERS));
  const { triggers, stamp } = pending;
  const spending = SPENDING.safeParse(job.progress).data;
  const spentUsd = spending?.stamp === stamp ? spending.usd : 0;

  const attempt = await reviewer.attempt({ address, triggers, spentUsd, signal: lost });
  const { costUsd } = attempt;
  if (attempt.worthRetrying && costUsd && !lost.aborted) await job.updateProgress({ stamp, usd: spentUsd + costUsd });
  return attempt;
}

function decide(job: Job, attempt: Attempt, lost: AbortSignal): Outcome {
  if (lost.aborted) return "handed-over";
  const hasAttemptsLeft = job.attemptsMade + 1 < (job.opts.attempts ?? 1);
  return attempt.worthRetrying && hasAttemptsLeft ? "retrying" : attempt.outcome;
}
