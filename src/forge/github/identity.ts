import { z } from "zod";
import { ReticleError } from "../../core/error.ts";
import type { Environment } from "../../core/settings.ts";
import type { Api } from "../api.ts";
import { isAppToken, type GraphQl } from "./graphql.ts";

const ACTIONS_LOGIN = "github-actions[bot]";

/** The login of the token's account. A marker in a comment proves nothing unless this account wrote it. */
export async function readOwnLogin(
  { api, graphQl, apiUrl, token }: { api: Api; graphQl: GraphQl; apiUrl: string; token: string },
  env: Environment,
): Promise<string> {
  // `/user` refuses the tokens of Apps, that of Actions among them.
  const askRest = async (): Promise<string | undefined> =>
    (await api.find(`${apiUrl}/user`, z.object({ login: z.string() }), [403, 404]))?.login;
  const inActions = env.GITHUB_ACTIONS === "true";
  const login = isAppToken(token, env)
    ? ((await graphQl.readViewer()) ?? (await askRest()))
    : ((await askRest()) ?? (await graphQl.readViewer()));
  if (login !== undefined) return inActions && login === "github-actions" ? ACTIONS_LOGIN : login;
  if (inActions) return ACTIONS_LOGIN;
  throw new ReticleError(
    "forge",
    "GitHub would not say whose token this is, so our own comments cannot be told from others'. " +
      "Try again, or set GITHUB_TOKEN to a personal access token.",
  );
}

/** GraphQL drops the `[bot]` that REST puts after an App's name. */
export function isSameAccount(graphQlLogin: string, restLogin: string | undefined): boolean {
  return graphQlLogin === restLogin || `${graphQlLogin}[bot]` === restLogin;
}
