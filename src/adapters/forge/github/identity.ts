import * as z from "zod";
import { ReticleError } from "../../../core/error.ts";
import type { PullRequestTarget } from "../../../ports/forge.ts";
import type { Environment } from "../../../settings/settings.ts";
import type { Warning } from "../../../core/warning.ts";
import type { Api } from "../api.ts";
import { isAppToken, type GraphQl } from "./graphql.ts";
import { Account } from "./replies.ts";

export const ACTIONS_LOGIN = "github-actions[bot]";

/** The token's account. */
export class Identity {
  readonly #api: Api;
  readonly #graphQl: GraphQl;
  readonly #target: PullRequestTarget;
  readonly #env: Environment;
  #login: string | undefined;
  #isGuessed = false;

  constructor(api: Api, graphQl: GraphQl, target: PullRequestTarget, env: Environment) {
    this.#api = api;
    this.#graphQl = graphQl;
    this.#target = target;
    this.#env = env;
  }

  /** Undefined without a token. */
  async readLogin(): Promise<string | undefined> {
    if (this.#target.token !== undefined) this.#login ??= await this.#ask();
    return this.#login;
  }

  /** The author of a comment that we have just written settles the question, and spares asking it. */
  learnFrom(createdComment: unknown): void {
    this.#login = z.object({ user: Account }).safeParse(createdComment).data?.user?.login ?? this.#login;
  }

  /** Only a write shows that the guess was wrong, and the next run has no safe way to know it. */
  warnings(): Warning[] {
    if (!this.#isGuessed || this.#login === ACTIONS_LOGIN) return [];
    const message =
      `GitHub would not say whose token this is, so it was taken for ${ACTIONS_LOGIN}, but it writes as ${this.#login}. ` +
      "Such a run misses its earlier comments, and pays for a whole review. " +
      "Let it reach GitHub's GraphQL API, or use the token of Actions or a personal access token.";
    return [{ code: "identity", message }];
  }

  async #ask(): Promise<string> {
    const { apiUrl, token } = this.#target;
    // `/user` refuses the tokens of Apps, that of Actions among them.
    const askRest = async (): Promise<string | undefined> =>
      (await this.#api.find(`${apiUrl}/user`, z.object({ login: z.string() }), [403, 404]))?.login;
    const login = isAppToken(token, this.#env)
      ? ((await this.#graphQl.readViewer()) ?? (await askRest()))
      : ((await askRest()) ?? (await this.#graphQl.readViewer()));
    if (login !== undefined) return login === "github-actions" ? ACTIONS_LOGIN : login;
    // An outage passes, but behind a relay without GraphQL no later try would do better than the likeliest App.
    if (this.#env.GITHUB_ACTIONS === "true" || this.#graphQl.isAbsent) {
      this.#isGuessed = true;
      return ACTIONS_LOGIN;
    }
    throw new ReticleError(
      "forge",
      "GitHub would not say whose token this is, so our own comments cannot be told from others'. " +
        "Try again, or set GITHUB_TOKEN to a personal access token.",
    );
  }
}

/** GraphQL drops the `[bot]` that REST puts after an App's name. */
export function isSameAccount(graphQlLogin: string, restLogin: string | undefined): boolean {
  return graphQlLogin === restLogin || `${graphQlLogin}[bot]` === restLogin;
}
