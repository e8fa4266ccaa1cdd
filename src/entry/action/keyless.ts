import { ReticleError } from "../../core/error.ts";
import type { PullRequest } from "../../ports/forge.ts";
import { notReviewed, type NotReviewed } from "../../core/outcome.ts";
import type { Review } from "../../core/report.ts";
import type { Environment, Settings } from "../../settings/settings.ts";
import { describeCredentials } from "../../adapters/model/profiles.ts";
import type { PullRequestContext } from "../../pull-request/job.ts";
import { isUnprivileged } from "../../pull-request/skip.ts";

/** These run with the repository's secrets, whoever the pull request is from. */
const EVENTS_WITH_SECRETS = ["issue_comment", "pull_request_target"];

/** A missing key is a fault in the workflow, except where GitHub withholds secrets on purpose. */
export function screenKeyless(pullRequest: PullRequest, settings: Settings, env: Environment): NotReviewed | undefined {
  const { provider, variable, present } = describeCredentials(settings, env);
  if (present || (provider !== "auto" && variable === undefined)) return undefined;

  const name = variable ?? "ANTHROPIC_API_KEY";
  const others = variable === undefined ? " (or OPENAI_API_KEY, or GEMINI_API_KEY)" : "";
  const missing =
    `No model key is set. Add the secret ${name}${others} to the repository, ` +
    `and give it to this step: \`env: { ${name}: "\${{ secrets.${name} }}" }\`.`;
  if (!isUnprivileged(pullRequest)) throw new ReticleError("credentials", missing);

  return passOver(getsSecrets(pullRequest, env) ? missing : withheld(pullRequest), settings);
}

/** Whether an endpoint of one's own needs a key shows only when it is called. */
export function screenTurnedAway(
  { files }: Review,
  { pullRequest, settings }: PullRequestContext,
  env: Environment,
): NotReviewed | undefined {
  if (!isUnprivileged(pullRequest) || getsSecrets(pullRequest, env)) return undefined;
  if (files.some(({ outcome }) => outcome === "reviewed")) return undefined;
  return passOver(withheld(pullRequest), settings);
}

function getsSecrets({ fromFork }: PullRequest, env: Environment): boolean {
  return fromFork && EVENTS_WITH_SECRETS.includes(env.GITHUB_EVENT_NAME ?? "");
}

function withheld({ fromFork }: PullRequest): string {
  return (
    `GitHub gives no secrets to a run for ${fromFork ? "a fork" : "Dependabot"}, so there is no model key. ` +
    "Someone with write permission can comment `/reticle review` in the conversation."
  );
}

function passOver(cause: string, { failOnSeverity }: Settings): NotReviewed {
  const isGated = failOnSeverity !== "none";
  const reason = isGated ? `${cause} The step fails because failOnSeverity is set.` : cause;
  return notReviewed(reason, isGated);
}
