import type { DownloadConsent } from "../../core/download.ts";
import { messageOf, ReticleError } from "../../core/error.ts";
import type { CommitStatus, Forge, PullRequest, PullRequestTarget } from "../../ports/forge.ts";
import type { Budget } from "../../ports/model.ts";
import { notReviewed, type NotReviewed, type Outcome } from "../../core/outcome.ts";
import type { OnProgress } from "../../core/report.ts";
import type { Settings } from "../../settings/settings.ts";
import { openForge } from "../../adapters/forge/open.ts";
import type { ForgeOptions } from "../../adapters/forge/options.ts";
import { openModels } from "../../adapters/model/open.ts";
import { hasGate } from "../../findings/policy.ts";
import { rememberPermissions } from "../../pull-request/dismissals.ts";
import { showFailure } from "../../pull-request/notices.ts";
import type { PullRequestJob, PullRequestContext } from "../../pull-request/job.ts";
import { reviewPullRequest } from "../../pull-request/review.ts";
import { believingReviewers } from "../../pull-request/reviewers.ts";
import { matchSkipRule } from "../../pull-request/skip.ts";
import { asksForReview, type Trigger } from "../../pull-request/trigger.ts";
import { setStatus } from "../../pull-request/write.ts";
import { redactText } from "../../code/secrets/redact.ts";
import { loadPullRequestSettings, type PullRequestSettings, type SettingsLayers } from "./pull-request-settings.ts";
import { pullRequestSandbox, type SandboxRequest } from "./sandbox.ts";

export interface TargetOptions extends ForgeOptions {
  target: PullRequestTarget;
  trigger: Trigger;
  layers: SettingsLayers;
  /** False writes nothing. */
  post: boolean;
  /** Applies besides `maxCostUsd`, which is known only once the repository's settings are read. */
  budgetFor?: (settings: Settings) => Budget | undefined;
  /** The folder of a caller who could answer tasks. */
  root?: string;
  verify?: boolean;
  reproduce?: SandboxRequest["reproduce"];
  cache?: boolean;
  download?: DownloadConsent;
  onProgress?: OnProgress;
  /** Told once the settings are read, for `reportFailure`. */
  onGate?: (gated: boolean) => void;
  /** Sees what is about to be reviewed, and may pass it over, or refuse by throwing. */
  screen?: (context: Pick<PullRequestContext, "pullRequest" | "settings">) => NotReviewed | undefined;
  onKeyWanted?: PullRequestJob["onKeyWanted"];
  onRecorded?: PullRequestJob["onRecorded"];
  /** Another worker has taken the run over. After `signal` alone, it still says that it was stopped. */
  handedOver?: AbortSignal;
}

/**
 * One run on a pull request, for every entry point. A rejection leaves no notice on the pull request, since the caller
 * may want to try again; when it gives up, it calls `reportFailure`.
 */
export async function reviewTarget(options: TargetOptions): Promise<Outcome> {
  const { target, trigger, post, env, signal, onProgress, onKeyWanted } = options;
  const forge = await openForge(target, options);
  const canWrite = rememberPermissions(forge);
  if ("by" in trigger && !(await canWrite(trigger.by))) {
    return notReviewed(`${trigger.by} has no write permission, so the command was ignored.`);
  }

  const pullRequest = await forge.readPullRequest();
  const contents = await forge.readContents(pullRequest);
  try {
    const loaded = await loadPullRequestSettings(contents, options.layers, env);
    if (loaded === "repair") return await passOver(forge, pullRequest, REPAIR, post);
    const { settings, untrustedPrices } = loaded;
    options.onGate?.(hasGate(loaded.settings));
    const passed = await screen(forge, pullRequest, loaded, options);
    if (passed && !("by" in trigger)) return passed;

    const { verify = true, cache = true, download, root } = options;
    const budget = options.budgetFor?.(settings);
    const modelOptions = { untrustedPrices, env, root, budget, download, signal, onProgress };
    const believing = post ? forge : believingReviewers(forge, settings.reviewerAccounts);
    const context = { ...loaded, forge: believing, canWrite, trigger, pullRequest, contents, verify };
    return await reviewPullRequest({
      ...context,
      ...pullRequestSandbox(options, context),
      openModels: (chosen, { askAgain }) =>
        openModels({ ...modelOptions, settings: chosen, cache: cache && !askAgain }),
      reopenForge: () => openForge(target, { ...options, signal: lastWritesSignal(options) }),
      passedOver: passed,
      onKeyWanted,
      onRecorded: options.onRecorded,
      post,
      download,
      signal,
      onProgress,
    });
  } finally {
    await contents.source.close();
  }
}

/** Shows on the pull request that its review failed, and keeps its state. Resolves to whether it could; never rejects. */
export async function reportFailure(
  target: PullRequestTarget,
  error: unknown,
  options: ForgeOptions & Pick<CommitStatus, "gated">,
): Promise<boolean> {
  try {
    const forge = await openForge(target, options);
    const message = error instanceof ReticleError ? error.message : `An unexpected error: ${messageOf(error)}`;
    return await showFailure(forge, await forge.readPullRequest(), await redactText(message), options.gated);
  } catch {
    return false;
  }
}

const LAST_WRITES_MS = 20_000;

function lastWritesSignal({ handedOver }: TargetOptions): AbortSignal {
  return AbortSignal.any([AbortSignal.timeout(LAST_WRITES_MS), ...(handedOver ? [handedOver] : [])]);
}

const REPAIR = "The default branch's settings are broken, and this pull request only repairs them.";

async function screen(
  forge: Forge,
  pullRequest: PullRequest,
  { settings }: PullRequestSettings,
  options: TargetOptions,
): Promise<NotReviewed | undefined> {
  const { trigger, post } = options;
  if (!asksForReview(trigger)) return undefined;
  if (trigger.kind !== "request") {
    if (pullRequest.draft && settings.skipDraft) return notReviewed("It is a draft, and skipDraft is on.");
    const reason = matchSkipRule(pullRequest, settings);
    if (reason !== undefined) return passOver(forge, pullRequest, reason, post && hasGate(settings));
  }
  return options.screen?.({ pullRequest, settings });
}

/** Where our status is required, a pull request without one could never be merged. */
async function passOver(
  forge: Forge,
  { head, url }: PullRequest,
  reason: string,
  withStatus: boolean,
): Promise<NotReviewed> {
  if (withStatus) await setStatus(forge, head, { state: "success", description: `Not reviewed. ${reason}`, url });
  return notReviewed(reason);
}
