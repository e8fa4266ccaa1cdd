import * as z from "zod";
import { messageOf } from "../../../core/error.ts";
import type { Forge, InlineComment, PullRequestTarget, Write } from "../../../ports/forge.ts";
import { Api, encodePath } from "../api.ts";
import { createCodeReader } from "../code.ts";
import { lineFragment } from "../conventions.ts";
import { memoize } from "../memoize.ts";
import type { ForgeOptions } from "../options.ts";
import { readEachHistory } from "../lists.ts";
import { Discussions } from "./history.ts";
import { MergeRequestReader, projectApiUrl } from "./merge-request.ts";
import { createGitLabRemote } from "./remote.ts";
import { setStatus } from "./status.ts";

/** GitLab takes a million characters; at four bytes each these still fit its limit of 1 MB. */
const MAX_BODY_LENGTH = 250_000;
const MAX_SUGGESTED_LINES_ABOVE = 100;

export function createGitLabForge(target: PullRequestTarget, options: ForgeOptions): Forge {
  const api = new Api(target, options, {
    repositoryUrl: projectApiUrl(target),
    headers: { accept: "application/json", ...(target.token && { "private-token": target.token }) },
    largestPage: "per_page=100",
    writeGapMs: 0,
  });
  const mergeRequest = new MergeRequestReader(api, target);
  const discussions = new Discussions(api, target, mergeRequest);
  const { path } = mergeRequest;

  return {
    dialect: {
      maxBodyLength: MAX_BODY_LENGTH,
      // A comment sits on the last of its lines, and its suggestion reaches up from there.
      suggestionTag: (lines) => (lines - 1 > MAX_SUGGESTED_LINES_ABOVE ? undefined : `suggestion:-${lines - 1}+0`),
      linkTo: (place) =>
        `${mergeRequest.projectUrl}/-/blob/${place.commit}/${encodePath(place.path)}${lineFragment(place, "")}`,
    },
    ...createCodeReader(target, options, createGitLabRemote(api, mergeRequest)),
    readPullRequest: () => mergeRequest.read(),
    readHistory: () => discussions.readHistory(),
    believe: discussions.accounts.believe,
    readIssue: (issue) => readIssue(api, issue),
    listPullRequests: (state) => mergeRequest.list(state),
    readHistories: (pullRequests) => readEachHistory(pullRequests, (number) => discussions.read(number)),
    readMergedThreads: () => discussions.readMergedThreads(),
    canWrite: memoize((username: string) => discussions.canWrite(username)),

    createReview: ({ head, comments }) => startDiscussions(api, mergeRequest, head, comments),
    createComment: (body) => api.write(`POST ${path}/notes`, { body }),
    editComment: (id, body) => api.write(`PUT ${path}/notes/${id}`, { body }),
    deleteComment: (id) => api.write(`DELETE ${path}/notes/${id}`),
    editThread: ({ id, opening }, body) => api.write(`PUT ${path}/discussions/${id}/notes/${opening.id}`, { body }),
    deleteThread: ({ id, opening }) => api.write(`DELETE ${path}/discussions/${id}/notes/${opening.id}`),
    replyInThread: ({ id }, body) => api.write(`POST ${path}/discussions/${id}/notes`, { body }),
    deleteReply: ({ id }, reply) => api.write(`DELETE ${path}/discussions/${id}/notes/${reply.id}`),
    resolveThread: ({ id }) => api.write(`PUT ${path}/discussions/${id}`, { resolved: true }),
    unresolveThread: ({ id }) => api.write(`PUT ${path}/discussions/${id}`, { resolved: false }),
    react: ({ id }, reaction) => award(api, `${path}/notes/${id}`, reaction === "+1" ? "thumbsup" : reaction),
    setStatus: (head, status) => setStatus({ api, path, options }, head, status),
  };
}

async function readIssue(api: Api, number: number): ReturnType<Forge["readIssue"]> {
  const Issue = z.object({ title: z.string(), description: z.string().nullish(), confidential: z.boolean().nullish() });
  const issue = await api.find(`/issues/${number}`, Issue);
  // A review could quote it to people who may not see it.
  return issue && !issue.confidential ? { title: issue.title, body: issue.description ?? "" } : undefined;
}

async function award(api: Api, notePath: string, name: string): Promise<Write> {
  const write = await api.write(`POST ${notePath}/award_emoji`, { name });
  return write.outcome === "rejected" && write.message.includes("already been taken") ? { outcome: "done" } : write;
}

/** One by one. Draft notes would make a batch, but publishing them also publishes every other draft of the account. */
async function startDiscussions(
  api: Api,
  mergeRequest: MergeRequestReader,
  head: string,
  comments: InlineComment[],
): Promise<Write> {
  let refs;
  try {
    refs = await mergeRequest.refsAt(head);
  } catch (error) {
    return { outcome: "unknown", message: messageOf(error) };
  }
  for (const { path, oldPath, side, endLine, unchangedOldLine, body } of comments) {
    const lines = side === "LEFT" ? { old_line: endLine } : { old_line: unchangedOldLine, new_line: endLine };
    const position = { position_type: "text", ...refs, old_path: oldPath, new_path: path, ...lines };
    const write = await api.write(`POST ${mergeRequest.path}/discussions`, { body, position });
    if (write.outcome !== "done") return write;
  }
  return { outcome: "done" };
}
