import * as z from "zod";
import type { Forge, ListedPullRequest, PullRequest, PullRequestTarget } from "../../../ports/forge.ts";
import type { Warning } from "../../../core/warning.ts";
import type { Api } from "../api.ts";
import { Times, timesOf } from "../conventions.ts";
import { webUrlOf } from "../hosts.ts";
import { eachOnce } from "../lists.ts";
import { headMoved } from "../remote.ts";
import { PullReply, RepositoryReply, toPullRequest } from "./replies.ts";

/** On Gitea, a branch that is gone may have no commit. */
const ListedBranch = PullReply.shape.head.extend({ sha: z.string() });
const ListedPull = PullReply.extend({ ...Times.shape, number: z.number(), head: ListedBranch, base: ListedBranch });

const IssueReply = z.object({
  title: z.string(),
  body: z.string().nullish(),
  html_url: z.string().nullish(),
  pull_request: z.unknown().optional(),
});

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
    return { ...toPullRequest(reply, repository, { number, url }), defaultBranch };
  }

  list(query: string): AsyncIterable<ListedPullRequest> {
    const Listed = ListedPull.transform((reply) => ({
      ...toPullRequest(reply, this.#target.repository, { number: reply.number, url: "" }),
      ...timesOf(reply),
    }));
    return eachOnce(this.#api.pages(`/pulls?${query}`, Listed.nullable()));
  }

  async readIssue(number: number): ReturnType<Forge["readIssue"]> {
    const issue = await this.#api.find(`/issues/${number}`, IssueReply, [404, 410]);
    // A transferred issue redirects to another repository, which may be more private than this one.
    const ending = `/${this.#target.repository}/issues/${number}`.toLowerCase();
    if (!issue || issue.pull_request || issue.html_url?.toLowerCase().endsWith(ending) === false) return undefined;
    return { title: issue.title, body: issue.body ?? "" };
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
