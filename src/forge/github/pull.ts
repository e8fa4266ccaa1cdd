import type { PullRequest, PullRequestTarget } from "../../core/forge.ts";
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

  constructor(api: Api, target: PullRequestTarget) {
    this.#api = api;
    this.#target = target;
    this.repositoryUrl = `${webUrlOf(target.apiUrl)}/${target.repository}`;
  }

  async read(): Promise<PullRequest> {
    const { number, apiUrl, repository, forge } = this.#target;
    const reply = await this.#api.get(`/pulls/${number}`, PullReply);
    this.#replies.set(reply.head.sha, reply);
    this.repositoryUrl = /^(https?:\/\/\S+)\/pulls?\/\d+$/.exec(reply.html_url ?? "")?.[1] ?? this.repositoryUrl;
    const defaultBranch =
      reply.base.repo?.default_branch ??
      (await this.#api.find(`${apiUrl}/repos/${repository}`, RepositoryReply))?.default_branch ??
      reply.base.ref;
    const url = `${this.repositoryUrl}/${forge === "github" ? "pull" : "pulls"}/${number}`;
    return toPullRequest(reply, repository, { number, url, defaultBranch });
  }

  async replyFor({ head }: PullRequest): Promise<PullReply> {
    if (!this.#replies.has(head)) await this.read();
    const reply = this.#replies.get(head);
    if (!reply) throw headMoved();
    return reply;
  }
}
