import { createPrivateKey } from "node:crypto";
import { createAppAuth } from "@octokit/auth-app";
import { Octokit } from "@octokit/core";
import * as z from "zod";
import { ReticleError } from "../../../core/error.ts";
import type { RepositoryTarget } from "../../../ports/forge.ts";
import type { Environment } from "../../../settings/settings.ts";
import { describeFailure } from "../../../adapters/forge/failure.ts";
import { createRetryingFetch } from "../../../adapters/forge/retrying-fetch.ts";

const SILENT = { debug() {}, info() {}, warn() {}, error() {} };
const INSTALLATION = z.object({ id: z.int() });
const CURE = "Check GITHUB_APP_ID and GITHUB_APP_PRIVATE_KEY, and that the App is installed on the repository.";

export interface GitHubApp {
  appId: string;
  privateKey: string;
}

/** Undefined if the environment names no App. */
export function readGitHubApp(env: Environment): GitHubApp | undefined {
  const appId = env.GITHUB_APP_ID?.trim();
  // An env file holds the key on one line.
  const pem = env.GITHUB_APP_PRIVATE_KEY?.trim().replaceAll("\\n", "\n");
  if (!appId && !pem) return undefined;
  if (!appId) throw new ReticleError("credentials", "GITHUB_APP_ID is not set. Take it from the App's settings page.");
  try {
    return {
      appId,
      privateKey: createPrivateKey(pem ?? "")
        .export({ type: "pkcs8", format: "pem" })
        .toString(),
    };
  } catch {
    throw new ReticleError(
      "credentials",
      "GITHUB_APP_PRIVATE_KEY holds no key. Set it to the text of the App's .pem file.",
    );
  }
}

/** A new token, good for an hour and for this repository alone. GitHub names the installation: no payload does. */
export async function mintToken(
  app: GitHubApp,
  target: RepositoryTarget,
  options: { env: Environment; signal: AbortSignal },
): Promise<string> {
  const fetch = createRetryingFetch(options, { repeatable: true });
  const { request } = new Octokit({ baseUrl: target.apiUrl, log: SILENT, request: { fetch, log: SILENT } });
  const auth = createAppAuth({ ...app, request, log: SILENT });
  try {
    const headers = { authorization: `bearer ${(await auth({ type: "app" })).token}` };
    const reply = await request(`GET /repos/${target.repository}/installation`, { headers });
    const installationId = INSTALLATION.parse(reply.data).id;
    const repositoryNames = target.repository.split("/").slice(1);
    return (await auth({ type: "installation", installationId, repositoryNames })).token;
  } catch (error) {
    // The client's own error holds the request's headers, so it is not kept as the cause.
    const failure = describeFailure(error, "the App's request for a token", target);
    const isRefusal = failure.status !== undefined && failure.status < 500 && !failure.rateLimited;
    const message = isRefusal ? `GitHub answered ${failure.status} when asked for a token. ${CURE}` : failure.message;
    throw new ReticleError("forge", message, { cause: failure });
  }
}
