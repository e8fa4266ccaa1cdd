import { ReticleError } from "../core/error.ts";
import type { PullRequest } from "../core/forge.ts";
import type { NotReviewed } from "../core/pull-request-result.ts";
import type { Environment, Settings } from "../core/settings.ts";
import { describeCredentials } from "../model/credentials.ts";
import { isUnprivileged } from "../pull-request/skip.ts";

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

  const isGated = settings.failOnSeverity !== "none";
  const withheld =
    `GitHub gives no secrets to a run for ${pullRequest.fromFork ? "a fork" : "Dependabot"}, so there is no model key. ` +
    "Someone with write permission can comment `/reticle review` in the conversation.";
  const reason = [
    pullRequest.fromFork && EVENTS_WITH_SECRETS.includes(env.GITHUB_EVENT_NAME ?? "") ? missing : withheld,
    isGated && "The step fails because failOnSeverity is set.",
  ];
  return { status: "not-reviewed", reason: reason.filter(Boolean).join(" "), exitCode: isGated ? 1 : 0 };
}
