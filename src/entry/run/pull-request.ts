import { ReticleError } from "../../core/error.ts";
import type { PullRequestTarget } from "../../ports/forge.ts";
import type { Outcome } from "../../core/outcome.ts";
import type { Plan } from "../../core/report.ts";
import { openForge } from "../../adapters/forge/open.ts";
import { resolveTarget, runsInOwnCi } from "../../adapters/forge/target.ts";
import { findRoot } from "../../adapters/git/repository.ts";
import { chooseModels } from "../../adapters/model/profiles.ts";
import { rememberPermissions } from "../../pull-request/dismissals.ts";
import { planPullRequest } from "../../pull-request/review.ts";
import type { InProcess, PullRequestOptions } from "./options.ts";
import { loadPullRequestSettings, type SettingsLayers } from "./pull-request-settings.ts";
import { reportFailure, reviewTarget } from "./review-target.ts";
import { OPTIONS_ORIGIN, readConfigFile, withRuleFiles } from "./settings.ts";

/** `reticle review --pr` and the library's `reviewPullRequest`. */
export async function runPullRequest(options: InProcess<PullRequestOptions>): Promise<Outcome> {
  const { env, post = false, verify, cache, download, signal, onProgress } = options;
  const { target, layers, checkout } = await locate(options);
  if (post && target.token === undefined) {
    throw new ReticleError("credentials", `Posting needs a token. Set ${target.forge.toUpperCase()}_TOKEN.`);
  }
  let gated: boolean | undefined;
  try {
    const run = { target, layers, checkout, env, post, verify, cache, download, signal, onProgress };
    return await reviewTarget({ ...run, trigger: { kind: "push" }, onGate: (isSet) => (gated = isSet) });
  } catch (error) {
    if (post) await reportFailure(target, error, { env, gated });
    throw error;
  }
}

/** What `runPullRequest` would read next. */
export async function runPullRequestPlan(options: InProcess<PullRequestOptions>): Promise<Plan> {
  const { env, signal, verify = true } = options;
  const { target, layers, checkout } = await locate(options);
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
    const { profiles, warnings } = await chooseModels({ ...loaded, env });
    const canWrite = rememberPermissions(forge);
    const context = { ...loaded, warnings: [...loaded.warnings, ...warnings], forge, canWrite, pullRequest, contents };
    const plan = await planPullRequest({ ...context, trigger: { kind: "push" }, verify }, profiles);
    return await withRuleFiles(plan, loaded, contents.source);
  } finally {
    await contents.source.close();
  }
}

async function locate(
  options: InProcess<PullRequestOptions>,
): Promise<{ target: PullRequestTarget; layers: SettingsLayers; checkout: string | undefined }> {
  const { cwd, env, config, settings: values, signal } = options;
  const target = await resolveTarget(options);
  const layers: SettingsLayers = {
    trustRepositoryFile: runsInOwnCi(target, env),
    file: config === undefined ? undefined : await readConfigFile(cwd, config),
    overrides: { origin: OPTIONS_ORIGIN, values },
  };
  // A checkout only spares requests, so a machine without git can do without one.
  return { target, layers, checkout: await findRoot({ cwd, env, signal }).catch(() => undefined) };
}
