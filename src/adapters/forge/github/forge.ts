import * as z from "zod";
import type { Forge, PullRequestTarget } from "../../../ports/forge.ts";
import { createOwnAccounts } from "../accounts.ts";
import { Api, encodePath } from "../api.ts";
import { createCodeReader } from "../code.ts";
import { lineFragment, statusFields } from "../conventions.ts";
import { memoize } from "../memoize.ts";
import type { ForgeOptions } from "../options.ts";
import { DetailsReader } from "./details.ts";
import { GraphQl } from "./graphql.ts";
import { createThumbsDownReader, readHistories, readHistory, readMergedThreads } from "./history.ts";
import { ACTIONS_LOGIN, Identity } from "./identity.ts";
import { PullReader } from "./pull.ts";
import { createGitHubRemote } from "./remote.ts";
import { createReview, replyInThread } from "./review.ts";

const MAX_BODY_LENGTH = 65_536;
/** GitHub's own servers ask for this between writes. Enterprise Server has no such limit unless it is switched on. */
const HOSTED_WRITE_GAP_MS = 1_000;

export function createGitHubForge(target: PullRequestTarget, options: ForgeOptions): Forge {
  const { token, number } = target;
  const { env } = options;
  const api = connect(target, options);
  const graphQl = new GraphQl(api, target, env);
  const pulls = new PullReader(api, target, options.defaultBranch);
  const identity = new Identity(api, graphQl, target, env);
  const details = new DetailsReader(graphQl);
  const source = {
    api,
    number,
    accounts: createOwnAccounts(
      () => identity.readLogin(),
      ({ login }) => login === ACTIONS_LOGIN,
    ),
    readThumbsDown: createThumbsDownReader(api),
    details: token ? details : undefined,
  };

  return {
    dialect: {
      maxBodyLength: MAX_BODY_LENGTH,
      suggestionTag: () => "suggestion",
      linkTo: (place) =>
        `${pulls.repositoryUrl}/blob/${place.commit}/${encodePath(place.path)}${lineFragment(place, "L")}`,
    },
    ...createCodeReader(target, options, createGitHubRemote({ api, env, pulls })),
    readPullRequest: () => pulls.read(),
    readHistory: () => readHistory(source),
    believe: source.accounts.believe,
    readIssue: (issue) => pulls.readIssue(issue),
    listPullRequests: (state) => pulls.list(`state=${state}&sort=updated&direction=desc`),
    readHistories: (pullRequests) => readHistories(source, pullRequests),
    readMergedThreads: () => readMergedThreads(source),
    canWrite: memoize((login: string) => canWrite(api, login)),
    warnings: () => [...pulls.warnings(), ...identity.warnings()],

    createReview: (review) => createReview(source, review),
    createComment: (body) =>
      api.write(`POST /issues/${number}/comments`, { body }, (created) => {
        identity.learnFrom(created);
        return { outcome: "done" };
      }),
    editComment: (id, body) => api.write(`PATCH /issues/comments/${id}`, { body }),
    deleteComment: (id) => api.write(`DELETE /issues/comments/${id}`),
    editThread: (thread, body) => api.write(`PATCH /pulls/comments/${thread.opening.id}`, { body }),
    deleteThread: (thread) => api.write(`DELETE /pulls/comments/${thread.opening.id}`),
    replyInThread: (thread, body) => replyInThread(source, thread, body),
    deleteReply: (_, { id }) => api.write(`DELETE /pulls/comments/${id}`),
    resolveThread: (thread) => details.setResolved(thread.id, true),
    unresolveThread: (thread) => details.setResolved(thread.id, false),
    react: ({ id, inThread }, content) =>
      api.write(`POST /${inThread ? "pulls" : "issues"}/comments/${id}/reactions`, { content }),
    setStatus: (head, status) => api.write(`POST /statuses/${head}`, statusFields(status)),
  };
}

function connect(target: PullRequestTarget, options: ForgeOptions): Api {
  const { apiUrl, token, repository } = target;
  return new Api(target, options, {
    repositoryUrl: `${apiUrl}/repos/${repository}`,
    // Later versions drop `merge_commit_sha`, and older Enterprise servers know no other.
    headers: { "x-github-api-version": "2022-11-28", ...(token && { authorization: `Bearer ${token}` }) },
    largestPage: "per_page=100",
    writeGapMs: /\.(github|ghe)\.com$/.test(new URL(apiUrl).hostname) ? HOSTED_WRITE_GAP_MS : 0,
  });
}

async function canWrite(api: Api, login: string): Promise<boolean> {
  if (login === "") return false;
  const path = `/collaborators/${encodeURIComponent(login)}/permission`;
  const reply = await api.find(path, z.object({ permission: z.string() }), [403, 404]);
  return ["admin", "maintain", "write"].includes(reply?.permission ?? "none");
}
