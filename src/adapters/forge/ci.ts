import { readFile } from "node:fs/promises";
import { messageOf, ReticleError } from "../../core/error.ts";
import type { RepositoryTarget } from "../../ports/forge.ts";
import type { Environment } from "../../settings/settings.ts";
import { PullEvent, pullRequestNumberIn } from "./events.ts";
import { ciHost, runsInGiteaActions, type Host } from "./hosts.ts";

/** The repository that CI names. In a fork's GitLab pipeline that is the one to be merged into. */
export function ciRepository(env: Environment): { host: Host; repository: string } | undefined {
  const project = env.CI_MERGE_REQUEST_PROJECT_PATH || env.CI_PROJECT_PATH || env.CI_MERGE_REQUEST_PROJECT_ID;
  const repository = project || env.GITHUB_REPOSITORY;
  if (!repository) return undefined;
  const host = ciHost(env, project ? "gitlab" : runsInGiteaActions(env) ? "gitea" : "github");
  return host && { host, repository };
}

export async function ciPullRequestNumber(env: Environment): Promise<number | undefined> {
  if (env.CI_MERGE_REQUEST_IID) return Number(env.CI_MERGE_REQUEST_IID);
  const event = env.GITHUB_EVENT_PATH ? await readEvent(env.GITHUB_EVENT_PATH) : undefined;
  const inEvent = event && pullRequestNumberIn(event);
  if (inEvent !== undefined) return inEvent;
  const inRef = /^refs\/pull\/(\d+)\//.exec(env.GITHUB_REF ?? "")?.[1];
  return inRef === undefined ? undefined : Number(inRef);
}

/** Whether this process is a CI job of the very repository that it reviews. */
export function runsInOwnCi(target: RepositoryTarget, env: Environment): boolean {
  const ci = ciRepository(env);
  if (ci?.host.apiUrl !== target.apiUrl) return false;
  const [announced, own] =
    target.forge === "gitlab" ? [env.GITLAB_CI, env.CI_PROJECT_PATH] : [env.GITHUB_ACTIONS, env.GITHUB_REPOSITORY];
  return announced === "true" && own?.toLowerCase() === target.repository.toLowerCase();
}

async function readEvent(path: string): Promise<PullEvent | undefined> {
  try {
    return PullEvent.safeParse(JSON.parse(await readFile(path, "utf8"))).data;
  } catch (cause) {
    const problem = cause instanceof SyntaxError ? "it is not JSON" : messageOf(cause);
    const message = `Cannot read the event in GITHUB_EVENT_PATH: ${problem}. Name the pull request with --pr.`;
    throw new ReticleError("usage", message, { cause });
  }
}
