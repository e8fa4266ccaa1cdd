import { resolve } from "node:path";
import { ReticleError } from "../../core/error.ts";
import type { PullRequestTarget } from "../../ports/forge.ts";
import { TasksWaiting, type Outcome } from "../../core/outcome.ts";
import type { Plan } from "../../core/report.ts";
import type { Warning } from "../../core/warning.ts";
import { asHidden } from "../../findings/policy.ts";
import { openForge } from "../../adapters/forge/open.ts";
import { resolveBranchTarget, resolveTarget } from "../../adapters/forge/target.ts";
import { runsInOwnCi } from "../../adapters/forge/ci.ts";
import { findRoot } from "../../adapters/git/repository.ts";
import { chooseModels } from "../../adapters/model/profiles.ts";
import { rememberPermissions } from "../../pull-request/dismissals.ts";
import type { PullRequestContext } from "../../pull-request/job.ts";
import { planPullRequest } from "../../pull-request/review.ts";
import { believingReviewers } from "../../pull-request/reviewers.ts";
import { readState } from "../../pull-request/state.ts";
import type { Store } from "./memory-file.ts";
import type { CommonOptions, InProcess, PullRequestOptions } from "./options.ts";
import { loadPullRequestSettings, type PullRequestSettings, type SettingsLayers } from "./pull-request-settings.ts";
import { reportFailure, reviewTarget } from "./review-target.ts";
import { pullRequestSandbox } from "./sandbox.ts";
import { OPTIONS_ORIGIN, readConfigFile, withRuleFiles } from "./settings.ts";

/** `reticle review --pr` and the library's `reviewPullRequest`. */
export async function runPullRequest(options: InProcess<PullRequestOptions>): Promise<Outcome> {
  const { env, post = false, verify, reproduce, cache, download, signal, onProgress } = options;
  const { target, layers, checkout } = await locate(options);
  if (post && target.token === undefined) {
    throw new ReticleError("credentials", `Posting needs a token. Set ${target.forge.toUpperCase()}_TOKEN.`);
  }
  let gated: boolean | undefined;
  try {
    const run = { target, layers, checkout, env, post, verify, reproduce, cache, download, signal, onProgress };
    return await reviewTarget({
      ...run,
      root: checkout ?? resolve(options.cwd),
      trigger: { kind: "push" },
      onGate: (isSet) => (gated = isSet),
    });
  } catch (error) {
    if (post && !(error instanceof TasksWaiting)) await reportFailure(target, error, { env, gated });
    throw error;
  }
}

/** What `runPullRequest` would read next. */
export function runPullRequestPlan(options: InProcess<PullRequestOptions>): Promise<Plan> {
  return reading(options, resolveTarget, async (context, loaded) => {
    const { profiles, warnings } = await chooseModels({ ...loaded, env: options.env });
    const job = { ...context, warnings: [...loaded.warnings, ...warnings] };
    const running = pullRequestSandbox({ ...options, layers: { trustRepositoryFile: false } }, job);
    const plan = await planPullRequest({ ...job, ...running }, profiles);
    return withRuleFiles(plan, loaded, context.contents.source);
  });
}

/** What earlier reviews left on a pull request. It calls no model and writes nothing. */
export function readPullRequestMemory(
  options: InProcess<CommonOptions> & { pullRequest?: string | number | true },
): Promise<Store & { warnings: Warning[] }> {
  const named = options.pullRequest === true ? undefined : options.pullRequest;
  const resolve = named === undefined ? resolveBranchTarget : resolveTarget;
  // With no provider, an address in the repository's settings needs nobody's trust.
  return reading({ ...options, pullRequest: named, settings: { provider: "none" } }, resolve, async (context) => {
    const { forge, pullRequest, contents } = context;
    const { memory } = await readState(context);
    const last = memory.lastReview?.head;
    const message = last
      ? `Its last review was of ${last.slice(0, 7)}, not of its newest commit.`
      : "It has no review yet.";
    const warnings = forge.warnings?.() ?? [];
    const isExplained = last ? last === pullRequest.head : warnings.some(({ code }) => code === "unbelieved");
    return {
      label: `pull request ${pullRequest.number}`,
      base: contents.mergeBase,
      memory,
      isHidden: (finding) => asHidden(finding, { ...context, isFilteredOut: () => false }) !== undefined,
      warnings: isExplained ? warnings : [...warnings, { code: "not-reviewed", message }],
    };
  });
}

async function reading<Result>(
  options: InProcess<PullRequestOptions>,
  resolve: typeof resolveTarget,
  read: (context: PullRequestContext, loaded: PullRequestSettings) => Promise<Result>,
): Promise<Result> {
  const { env, signal, verify = true } = options;
  const { target, layers, checkout } = await locate(options, resolve);
  const forge = await openForge(target, { env, checkout, signal });
  const pullRequest = await forge.readPullRequest();
  const contents = await forge.readContents(pullRequest);
  try {
    const loaded = await loadPullRequestSettings(contents, layers, env);
    if (loaded === "repair") {
      throw new ReticleError(
        "settings",
        "The default branch's settings are broken. Name a working file with --config.",
      );
    }
    const believing = believingReviewers(forge, loaded.settings.reviewerAccounts);
    const canWrite = rememberPermissions(forge);
    return await read(
      { ...loaded, forge: believing, canWrite, pullRequest, contents, trigger: { kind: "push" }, verify },
      loaded,
    );
  } finally {
    await contents.source.close();
  }
}

async function locate(
  options: InProcess<PullRequestOptions>,
  resolve = resolveTarget,
): Promise<{ target: PullRequestTarget; layers: SettingsLayers; checkout: string | undefined }> {
  const { cwd, env, config, settings: values, signal } = options;
  const target = await resolve(options);
  const layers: SettingsLayers = {
    trustRepositoryFile: runsInOwnCi(target, env),
    file: config === undefined ? undefined : await readConfigFile(cwd, config),
    overrides: { origin: OPTIONS_ORIGIN, values },
  };
  // A checkout only spares requests, so a machine without git can do without one.
  return { target, layers, checkout: await findRoot({ cwd, env, signal }).catch(() => undefined) };
}
