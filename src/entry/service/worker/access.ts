import { ReticleError } from "../../../core/error.ts";
import type { ForgeKind, RepositoryTarget } from "../../../ports/forge.ts";
import type { Environment } from "../../../settings/settings.ts";
import { boundHosts, FORGES, type Host } from "../../../adapters/forge/hosts.ts";
import type { Repository } from "../job.ts";
import { mintToken, readGitHubApp } from "./github-app.ts";

/** An App's token lasts an hour, and a run needs time beyond its deadline. */
const LONGEST_DEADLINE_FOR_APP_MINUTES = 45;

/** Adds the operator's address and token to a repository, or to one of its pull requests. */
export type Access = <Place extends Repository>(place: Place, signal: AbortSignal) => Promise<Place & RepositoryTarget>;

/** Refuses at once if one of the forges could not be written to. */
export function createAccess(forges: ForgeKind[], deadlineMinutes: number, env: Environment): Access {
  const app = forges.includes("github") ? readGitHubApp(env) : undefined;
  if (app && deadlineMinutes > LONGEST_DEADLINE_FOR_APP_MINUTES) {
    const cure = `Lower deadlineMinutes to ${LONGEST_DEADLINE_FOR_APP_MINUTES}.`;
    throw new ReticleError("settings", `A GitHub App's token would expire before the review is posted. ${cure}`);
  }

  const hostOf = (forge: ForgeKind): Host => {
    const host = boundHosts(env).find((candidate) => candidate.forge === forge);
    if (host && (host.token !== undefined || (forge === "github" && app))) return host;
    const { name, tokenVariable, urlVariable } = FORGES[forge];
    const needed =
      forge === "github"
        ? `GITHUB_APP_ID and GITHUB_APP_PRIVATE_KEY, or ${tokenVariable}`
        : `${urlVariable} and ${tokenVariable}`;
    throw new ReticleError("credentials", `The settings list repositories on ${name}. Set ${needed}.`);
  };
  forges.forEach(hostOf);

  return async (address, signal) => {
    const { apiUrl, token } = hostOf(address.forge);
    const target = { ...address, apiUrl, token };
    if (address.forge !== "github" || !app) return target;
    return { ...target, token: await mintToken(app, target, { env, signal }) };
  };
}
