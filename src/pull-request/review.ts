import { randomUUID } from "node:crypto";
import { redactText } from "../code/secrets/redact.ts";
import { messageOf, ReticleError } from "../core/error.ts";
import { notReviewed, type Outcome } from "../core/outcome.ts";
import type { Plan } from "../core/report.ts";
import { hasGate } from "../findings/policy.ts";
import type { ModelProfiles } from "../ports/model.ts";
import { planReview } from "../review/plan/describe.ts";
import { noWork } from "../review/report.ts";
import { review } from "../review/review.ts";
import { hashSettings } from "../review/scope.ts";
import { acknowledge, answerRequest, converse } from "./converse.ts";
import type { PullRequestContext, PullRequestJob } from "./job.ts";
import { showFailure, showStart, showUnfinished, type Bill } from "./notices.ts";
import { publish } from "./publish.ts";
import { openRun, type Run } from "./run.ts";
import { isUnprivileged } from "./skip.ts";
import { asksForReview } from "./trigger.ts";
import { setStatus } from "./write.ts";

const OVERTAKEN = "Not reviewed: a newer commit came first.";

/** One run on a pull request: read its memory from the comments → review → answer → publish. */
export async function reviewPullRequest(job: PullRequestJob): Promise<Outcome> {
  const run = await openRun(job);
  const progress: Progress = { runId: randomUUID().slice(0, 8), hasStarted: false };
  try {
    if (job.post) await acknowledge(job, run.state);
    const isDue = asksForReview(job.trigger) && !job.passedOver;
    const isPaused = isDue && job.post && run.state.conversation.pausedBy !== undefined && !run.request;
    const result = await (isDue && !isPaused ? reviewAndPublish : update)(job, run, progress);
    if (!job.post) return result;

    const outcome = isPaused ? await asPaused(job, run, result) : result;
    await cleanUp(job, run, progress, result);
    const { message } = run.request ?? {};
    if (message) await tryToReply(job, progress, () => answerRequest(job, message, outcome));
    return { ...outcome, unanswered: progress.unanswered };
  } catch (error) {
    const why = progress.hasStarted ? `The review failed: ${await redactText(messageOf(error))}` : undefined;
    if (job.post) await showUnfinished(await forLastWrites(job), billOf(run, progress), why);
    throw error;
  } finally {
    await run.session.close();
  }
}

/** What `reviewPullRequest` would read next. */
export async function planPullRequest(context: PullRequestContext, profiles: ModelProfiles | undefined): Promise<Plan> {
  const { change, memory, session } = await openRun({ ...context, post: false });
  const plan = await planReview(change, memory, session, profiles);
  return { ...plan, warnings: [...plan.warnings, ...context.warnings, ...(context.forge.warnings?.() ?? [])] };
}

/** How far a run has come, which decides what it must leave behind however it ends. */
interface Progress {
  runId: string;
  /** The pull request shows a review in progress. */
  hasStarted: boolean;
  unanswered?: string;
}

async function reviewAndPublish(job: PullRequestJob, run: Run, progress: Progress): Promise<Outcome> {
  const { pullRequest, onKeyWanted } = job;
  const { state, change, session } = run;
  const start = async (): Promise<void> => {
    if (!job.post || !run.hasNews || progress.hasStarted) return;
    progress.hasStarted = true;
    await showStart(job, state);
  };
  // These may end with nothing to write: turned away for want of a key, or waiting for the calling agent.
  const mayEndUnseen = (onKeyWanted && isUnprivileged(pullRequest)) || job.settings.provider === "agent";
  if (!mayEndUnseen) await start();
  const { memory, work, report } = await review(change, run.memory, session);
  const passedOver = work.keyWanted ? onKeyWanted?.(report, job) : undefined;
  if (passedOver) return passedOver;

  await tryToReply(job, progress, () => converse(job, run, state, memory));
  await start();
  // One `thorough` request must not make the next push start over.
  const settingsHash = hashSettings({ ...session, settings: job.settings });
  const next = { ...memory, lastReview: memory.lastReview && { ...memory.lastReview, settingsHash } };
  const draft = { change, session, state, memory: next, work: { ...work, usage: run.usage() }, of: pullRequest };
  return publish(job, { ...draft, runId: progress.runId, hasReviewed: true });
}

/** The summary and the status are written again from what is known. */
async function update(job: PullRequestJob, run: Run, progress: Progress): Promise<Outcome> {
  const { state } = run;
  const { checkpoint, memory } = state;
  await tryToReply(job, progress, () => converse(job, run, state, memory));
  if (job.passedOver || !checkpoint) return job.passedOver ?? notReviewed("There is no review to update yet.");
  const work = { ...noWork(memory, job.settings), usage: run.usage() };
  return publish(job, { ...run, memory, work, of: checkpoint, runId: progress.runId, hasReviewed: false });
}

/** A reply that fails must not cost the review. Only a run that a comment started is marked down for it. */
async function tryToReply(job: PullRequestJob, progress: Progress, step: () => Promise<string | void>): Promise<void> {
  if (!job.post) return;
  const problem = await step().catch((error: unknown) => {
    if (error instanceof ReticleError) return error.message;
    throw error;
  });
  if (problem && "by" in job.trigger) progress.unanswered ??= problem;
}

/** A head that nobody has reviewed must not pass a gate by a pause. */
async function asPaused(job: PullRequestJob, { state }: Run, result: Outcome): Promise<Outcome> {
  if (result.kind === "reviewed" && !result.isBehind) return result;
  const { head, url } = job.pullRequest;
  const reason = `${state.conversation.pausedBy} paused the reviews. Comment \`/reticle resume\` or \`/reticle review\`.`;
  const gated = hasGate(job.settings);
  if (gated) await setStatus(job.forge, head, { state: "error", description: `Not reviewed. ${reason}`, url });
  return notReviewed(reason, gated);
}

/** A run that published nothing still takes back its pending status, and records what it spent. */
async function cleanUp(job: PullRequestJob, run: Run, progress: Progress, outcome: Outcome): Promise<void> {
  const delivery = outcome.kind === "reviewed" ? outcome.delivery : undefined;
  if (delivery?.kind === "published") return;
  const context = await forLastWrites(job);
  const { forge, pullRequest, settings } = context;
  if (delivery?.kind === "read-only" || delivery?.kind === "not-published") {
    await showFailure(forge, pullRequest, delivery.message, hasGate(settings));
  }
  // With only another base, the head is the same, and its status is the newer run's.
  const isOvertaken =
    delivery?.kind === "superseded" &&
    progress.hasStarted &&
    (await forge.readPullRequest().catch(() => undefined))?.head !== pullRequest.head;
  await showUnfinished(context, billOf(run, progress), isOvertaken ? OVERTAKEN : undefined);
}

/** Calls that were turned away cost nothing, even where the price is unknown. */
function billOf(run: Run, { runId }: Progress): Bill {
  const { inputTokens, costUsd } = run.usage();
  return { runId, costUsd: costUsd ?? (inputTokens > 0 ? null : 0) };
}

async function forLastWrites(job: PullRequestJob): Promise<PullRequestContext> {
  return job.signal?.aborted && job.reopenForge ? { ...job, forge: await job.reopenForge() } : job;
}
