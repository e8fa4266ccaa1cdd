import type { PullRequest, PullRequestTarget } from "../../../ports/forge.ts";
import type { Warning } from "../../../core/warning.ts";
import type { Api } from "../api.ts";
import { webUrlOf } from "../hosts.ts";
import { headMoved } from "../remote.ts";
import { PullReply, RepositoryReply, toPullRequest } from "./replies.ts";

/** Reads the pull request, and keeps what the forge said beyond the port's fields. */
export class PullReader {
  /** Where people see the repository. The forge's own word replaces our guess once it has answered. */
  repositoryUrl: string;
  readonly #api: Api;
  readonly #target: PullRequestTarget;
  readonly #replies = new Map<string, PullReply>();
  readonly #defaultBranch: string | undefined;
  #guessedBranch: string | undefined;

  constructor(api: Api, target: PullRequestTarget, defaultBranch: string | undefined) {
    this.#api = api;
    this.#target = target;
    this.#defaultBranch = defaultBranch;
    this.repositoryUrl = `${webUrlOf(target.apiUrl)}/${target.repository}`;
  }

  async read(): Promise<PullRequest> {
    const { number, apiUrl, repository, forge } = this.#target;
    const reply = await this.#api.get(`/pulls/${number}`, PullReply);
    this.#replies.set(reply.head.sha, reply);
    this.repositoryUrl = /^(https?:\/\/\S+)\/pulls?\/\d+$/.exec(reply.html_url ?? "")?.[1] ?? this.repositoryUrl;
    const named =
      reply.base.repo?.default_branch ??
      (await this.#api.find(`${apiUrl}/repos/${repository}`, RepositoryReply))?.default_branch ??
      this.#defaultBranch;
    const defaultBranch = named ?? reply.base.ref;
    if (named === undefined) this.#guessedBranch = defaultBranch;
    const url = `${this.repositoryUrl}/${forge === "github" ? "pull" : "pulls"}/${number}`;
    return toPullRequest(reply, repository, { number, url, defaultBranch });
  }

  warnings(): Warning[] {
    if (this.#guessedBranch === undefined) return [];
    const message =
      `The forge does not name the default branch, so the settings of the base branch, ${this.#guessedBranch}, were trusted. ` +
      `Let the token read /repos/${this.#target.repository}.`;
    return [{ code: "default-branch", message }];
  }

  async replyFor({ head }: PullRequest): Promise<PullReply> {
    if (!this.#replies.has(head)) await this.read();
    const reply = this.#replies.get(head);
    if (!reply) throw headMoved();
    return reply;
  }
}
