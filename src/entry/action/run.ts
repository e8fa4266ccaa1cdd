import type { PullRequest, PullRequestTarget } from "../../ports/forge.ts";
import { exitCodeOf, exitCodeOfError, notReviewed, type Outcome } from "../../core/outcome.ts";
import type { Environment } from "../../settings/settings.ts";
import { openForge } from "../../adapters/forge/open.ts";
import { resolveRepository, resolveTarget } from "../../adapters/forge/target.ts";
import { runsInOwnCi } from "../../adapters/forge/ci.ts";
import { findRoot } from "../../adapters/git/repository.ts";
import { isUnprivileged } from "../../pull-request/skip.ts";
import type { Trigger } from "../../pull-request/trigger.ts";
import { setStatus } from "../../pull-request/write.ts";
import { reportFailure, reviewTarget } from "../run/review-target.ts";
import { readDefaultBranch, readWorkflowEvent } from "./event.ts";
import { readInput, readLayers, readSwitch } from "./inputs.ts";
import { screenKeyless, screenTurnedAway } from "./keyless.ts";
import { showError, showNotReviewed, showReview } from "./outcome.ts";
import { writeSarif } from "./sarif-file.ts";
import { annotate, log, type Step } from "./step.ts";

const QUEUED = "A merge queue holds pull requests that were already reviewed.";
const NO_STATUS = "The status was not set, so a queue that requires it will wait. The job needs `statuses: write`.";
const READ_ONLY =
  "This run's token cannot write, as for any fork or Dependabot, so the findings are annotations and in the job summary.";

/** Resolves to the step's exit code, which is the command's. Never rejects. */
export async function runAction(given: Step): Promise<number> {
  const token = readInput(given.env, "github-token")?.trim();
  const env: Environment = token === undefined ? given.env : { ...given.env, GITHUB_TOKEN: token };
  const step: Step = { ...given, env, cwd: env.GITHUB_WORKSPACE || given.cwd };
  try {
    const result = await respond(step);
    if (result.unanswered) annotate(step, "error", result.unanswered);
    if (result.kind === "not-reviewed") {
      await showNotReviewed(step, result);
    } else {
      await showReview(step, result);
      await writeSarif(step, result.review);
    }
    return exitCodeOf(result);
  } catch (error) {
    await showError(step, error);
    return exitCodeOfError(error);
  }
}

async function respond(step: Step): Promise<Outcome> {
  const { env, cwd } = step;
  const event = await readWorkflowEvent(env);
  if (event.kind === "nothing") return notReviewed(event.reason);
  if (event.kind === "merge-queue") {
    if (event.head !== undefined) await letThroughQueue(step, event.head);
    return notReviewed(QUEUED);
  }

  const target = await resolveTarget({ pullRequest: event.number, cwd, env });
  try {
    return await review(step, target, event.trigger);
  } catch (error) {
    await reportFailure(target, error, { env });
    throw error;
  }
}

async function review(step: Step, target: PullRequestTarget, trigger: Trigger): Promise<Outcome> {
  const { env, cwd } = step;
  const trustRepositoryFile = runsInOwnCi(target, env);
  let reviewed: PullRequest | undefined;
  const result = await reviewTarget({
    target,
    trigger,
    env,
    signal: step.signal,
    post: true,
    reproduce: readSwitch(env, "reproduce"),
    defaultBranch: await readDefaultBranch(env),
    layers: { ...readLayers(env), trustRepositoryFile },
    checkout: await findRoot({ cwd, env }).catch(() => undefined),
    // A runner's disk is either thrown away or shared with other repositories' jobs.
    cache: false,
    // Without a key `auto` never gets this far, so only `provider: embedded` can start a download.
    download: trustRepositoryFile || readInput(env, "provider")?.trim() === "embedded",
    screen({ pullRequest, settings }) {
      reviewed = pullRequest;
      return screenKeyless(pullRequest, settings, env);
    },
    onKeyWanted: (report, context) => screenTurnedAway(report, context, env),
    onProgress(progress) {
      if (progress.kind === "note") log(step, progress.message);
    },
  });
  if (trigger.kind === "dismissal" || trigger.kind === "comment") return expectingNewerRun(result);
  return reviewed && isUnprivileged(reviewed) ? expectingReadOnly(result) : result;
}

/** A comment does not wait for the review of a push, which has a run and a status of its own. */
function expectingNewerRun(result: Outcome): Outcome {
  if (result.kind === "not-reviewed") return result;
  const isEarly = result.isBehind && ["published", "superseded"].includes(result.delivery.kind);
  return isEarly ? { ...result, leftToNewerRun: true } : result;
}

/** For these pull requests a token that cannot write is no fault, so the gate alone decides. */
function expectingReadOnly(result: Outcome): Outcome {
  if (result.kind === "not-reviewed" || result.delivery.kind !== "read-only") return result;
  const { message } = result.delivery;
  const warnings = result.review.warnings.map((each) =>
    each.message === message ? { ...each, message: READ_ONLY } : each,
  );
  return { ...result, review: { ...result.review, warnings }, delivery: { kind: "not-asked" } };
}

/** Where our status is required, the queue waits for it on its own commit too. */
async function letThroughQueue(step: Step, head: string): Promise<void> {
  const { env, cwd } = step;
  const repository = await resolveRepository({ cwd, env });
  // A status belongs to a commit, so the number of a pull request is never used.
  const forge = await openForge({ ...repository, number: 0 }, { env });
  const url = `${env.GITHUB_SERVER_URL ?? "https://github.com"}/${repository.repository}/commit/${head}`;
  const refusal = await setStatus(forge, head, { state: "success", description: `Not reviewed. ${QUEUED}`, url });
  if (refusal !== undefined) annotate(step, "warning", `${NO_STATUS} ${refusal}`);
}
