import { join } from "node:path";
import { cacheFolder } from "../../../adapters/cache-folder.ts";
import { ReticleError } from "../../../core/error.ts";
import type { Budget } from "../../../ports/model.ts";
import type { Environment, Settings } from "../../../settings/settings.ts";
import { plural } from "../../../core/text.ts";
import { bothBudgets, createBudget, watchDenials } from "../../../adapters/model/budget.ts";
import type { RecordedRun } from "../../../pull-request/job.ts";
import { reportFailure } from "../../run/review-target.ts";
import type { Address, QueuedTrigger } from "../job.ts";
import type { Access } from "./access.ts";
import { attemptReview, failedAttempt, type Attempt } from "./attempt.ts";
import type { Policy } from "./policy.ts";

const REPORT_TIMEOUT_MS = 120_000;
const BUDGET_SPENT = "The service's daily budget is spent. The review goes on after 00:00 UTC.";

export interface ReviewerOptions {
  access: Access;
  policy: Policy;
  dailyBudget: Budget | undefined;
  env: Environment;
  overtimeMs: number;
  onRecorded?: (run: RecordedRun) => void;
}

interface Task {
  address: Address;
  triggers: QueuedTrigger[];
  /** By earlier attempts, which count towards the same cap. */
  spentUsd: number;
  signal: AbortSignal;
}

/** A worker's dealings with forges and models. Neither method rejects. */
export interface Reviewer {
  attempt(task: Task): Promise<Attempt>;
  /** Resolves to whether the pull request now shows the error. */
  report(address: Address, attempt: Attempt): Promise<boolean>;
}

export function createReviewer(options: ReviewerOptions): Reviewer {
  const { access, env } = options;
  return {
    attempt: (task) => attemptInTime(task, options),
    async report(address, { error, gated }) {
      const signal = AbortSignal.timeout(REPORT_TIMEOUT_MS);
      const target = await access(address, signal).catch(() => undefined);
      return target !== undefined && reportFailure(target, error, { env, signal, gated });
    },
  };
}

/** `deadlineMinutes` covers the model's part. This also ends a fetch or a forge that never does. */
async function attemptInTime(task: Task, options: ReviewerOptions): Promise<Attempt> {
  const limitMs = options.policy.settings.deadlineMinutes * 60_000 + options.overtimeMs;
  const timeout = new AbortController();
  const timer = setTimeout(() => timeout.abort(), limitMs);
  const signal = AbortSignal.any([task.signal, timeout.signal]);
  const attempt = await attemptWithinBudget(task, signal, options).catch(failedAttempt);
  clearTimeout(timer);
  if (!timeout.signal.aborted || attempt.outcome !== "failed") return attempt;

  const message = `It was stopped after ${plural(Math.ceil(limitMs / 60_000), "minute")}. Comment \`/reticle review\` to go on.`;
  return { ...attempt, worthRetrying: false, error: new ReticleError("interrupted", message) };
}

async function attemptWithinBudget(task: Task, signal: AbortSignal, options: ReviewerOptions): Promise<Attempt> {
  const { address, triggers, spentUsd, signal: handedOver } = task;
  const { access, policy, dailyBudget, env } = options;
  let dayIsSpent = false;
  const daily = dailyBudget && watchDenials(dailyBudget, () => (dayIsSpent = true));
  let costUsd = 0;
  const budgetFor = ({ maxCostUsd }: Settings): Budget | undefined => {
    if (maxCostUsd === undefined) return daily;
    const rest = createJobBudget(maxCostUsd - spentUsd, (usd) => (costUsd += usd));
    return daily ? bothBudgets(rest, daily) : rest;
  };

  const target = await access(address, signal);
  const objectCache = join(cacheFolder(env), "git");
  const reproduce = policy.settings.reproduce && ("if-set" as const);
  const run = { target, layers: policy.layers, reproduce, budgetFor, objectCache, env, signal, handedOver };
  let gated: boolean | undefined;
  const tried = await attemptReview(triggers, {
    ...run,
    onRecorded: options.onRecorded,
    onGate: (isSet) => (gated = isSet),
  });
  const attempt = { ...tried, costUsd, gated };
  if (!dayIsSpent || attempt.outcome !== "incomplete") return attempt;
  // The review's own warning blames maxCostUsd. A notice also fails the status, which `failOnIncomplete` may forbid.
  const error = attempt.review?.gate.exitCode === 0 ? undefined : new ReticleError("over-cap", BUDGET_SPENT);
  return { ...attempt, worthRetrying: false, error, isPostponed: true };
}

/** What earlier attempts have left of a review's cap. It counts for itself, since a failed attempt has no report. */
function createJobBudget(leftUsd: number, onSpent: (usd: number) => void): Budget {
  const budget = createBudget(leftUsd);
  return {
    async reserve(request) {
      const grant = await budget.reserve(request);
      if (!grant) return undefined;
      return {
        grantedUsd: grant.grantedUsd,
        settle(costUsd) {
          onSpent(costUsd);
          return grant.settle(costUsd);
        },
      };
    },
  };
}
