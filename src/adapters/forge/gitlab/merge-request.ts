import * as z from "zod";
import { ReticleError } from "../../../core/error.ts";
import type { ListedPullRequest, PullRequest, PullRequestTarget } from "../../../ports/forge.ts";
import type { Api } from "../api.ts";
import { Times, timesOf } from "../conventions.ts";
import { webUrlOf } from "../hosts.ts";
import { memoize } from "../memoize.ts";
import { eachOnce } from "../lists.ts";
import { CommitId } from "../remote.ts";

export const User = z.object({ id: z.number().nullish(), username: z.string() });

const DiffRefs = z.object({ base_sha: CommitId, start_sha: CommitId, head_sha: CommitId });
const Version = z.object({ base_commit_sha: CommitId, start_commit_sha: CommitId, head_commit_sha: CommitId });

export const MergeRequestReply = z.object({
  web_url: z.string().nullish(),
  title: z.string().nullish(),
  description: z.string().nullish(),
  author: User.nullish(),
  labels: z.array(z.string()).nullish(),
  state: z.string(),
  draft: z.boolean().nullish(),
  source_project_id: z.number().nullish(),
  target_project_id: z.number().nullish(),
  source_branch: z.string(),
  target_branch: z.string(),
  sha: CommitId,
  /** Such as `12`, or `1000+` past GitLab's limits. */
  changes_count: z.coerce.string().nullish(),
  diff_refs: DiffRefs.nullish().catch(null),
});

/** One whose branch has no commits has no `sha`. */
const Listed = MergeRequestReply.extend({ ...Times.shape, iid: z.number(), sha: CommitId.catch("") }).transform(
  (reply) => ({ ...toPullRequest(reply), ...timesOf(reply), number: reply.iid, url: reply.web_url ?? "" }),
);

/** Reads the merge request, and keeps the commits that its diff, and so each comment's position, is made of. */
export class MergeRequestReader {
  readonly path: string;
  /** Where people see the project. GitLab's own word replaces our guess once it has answered. */
  projectUrl: string;
  readonly #api: Api;
  readonly #number: number;
  readonly #refs = new Map<string, z.infer<typeof DiffRefs>>();
  readonly #readProject: () => Promise<{ default_branch: string }>;

  constructor(api: Api, target: PullRequestTarget) {
    this.#api = api;
    this.#number = target.number;
    this.path = `/merge_requests/${target.number}`;
    this.projectUrl = `${webUrlOf(target.apiUrl)}/${target.repository}`;
    this.#readProject = memoize(() => api.get(projectApiUrl(target), z.object({ default_branch: z.string() })));
  }

  async read(): Promise<PullRequest> {
    const reply = await this.#api.get(this.path, MergeRequestReply);
    if (reply.diff_refs) this.#refs.set(reply.diff_refs.head_sha, reply.diff_refs);
    this.projectUrl = /^(https?:\/\/\S+)\/-\/merge_requests\/\d+$/.exec(reply.web_url ?? "")?.[1] ?? this.projectUrl;
    const url = reply.web_url ?? `${this.projectUrl}/-${this.path}`;
    const defaultBranch = (await this.#readProject()).default_branch;
    return { ...toPullRequest(reply), number: this.#number, url, defaultBranch };
  }

  list(state: "open" | "all"): AsyncIterable<ListedPullRequest> {
    const query = `state=${state === "open" ? "opened" : state}&order_by=updated_at`;
    return eachOnce(this.#api.pages(`/merge_requests?${query}`, Listed));
  }

  async refsAt(head: string): Promise<z.infer<typeof DiffRefs>> {
    const known = this.#refs.get(head);
    if (known) return known;
    const versions = await this.#api.list(`${this.path}/versions`, Version, 1);
    const version = versions.find((candidate) => candidate.head_commit_sha === head);
    if (!version)
      throw new ReticleError("forge", "GitLab has not worked out this push's diff yet. Run the review again.");
    const refs = { base_sha: version.base_commit_sha, start_sha: version.start_commit_sha, head_sha: head };
    this.#refs.set(head, refs);
    return refs;
  }
}

function toPullRequest(
  reply: z.infer<typeof MergeRequestReply>,
): Omit<PullRequest, "number" | "url" | "defaultBranch"> {
  return {
    title: reply.title ?? "",
    description: reply.description ?? "",
    author: reply.author?.username ?? "",
    labels: reply.labels ?? [],
    state: reply.state === "merged" || reply.state === "closed" ? reply.state : "open",
    draft: reply.draft ?? false,
    fromFork: reply.source_project_id !== reply.target_project_id,
    baseBranch: reply.target_branch,
    headBranch: reply.source_branch,
    head: reply.sha,
  };
}

export function projectApiUrl({ apiUrl, repository }: PullRequestTarget): string {
  return `${apiUrl}/projects/${encodeURIComponent(repository)}`;
}
