import * as z from "zod";
import type { Forge, PullRequestTarget, Write } from "../../../ports/forge.ts";
import type { Environment } from "../../../settings/settings.ts";
import { createOwnAccounts } from "../accounts.ts";
import { Api, encodePath } from "../api.ts";
import { createCodeReader } from "../code.ts";
import { lineFragment, statusFields } from "../conventions.ts";
import { PullReader } from "../github/pull.ts";
import { runsInGiteaActions } from "../hosts.ts";
import { memoize } from "../memoize.ts";
import type { ForgeOptions } from "../options.ts";
import { readEachHistory } from "../lists.ts";
import { readComments, readHistory, readMergedThreads } from "./history.ts";
import { canWrite } from "./permissions.ts";
import { createGiteaRemote } from "./remote.ts";
import { createReview, replyInThread } from "./review.ts";

/** Gitea sets no limit, but a MySQL `TEXT` column of an older installation does. */
const MAX_BODY_LENGTH = 60_000;
/** Forgejo gives this account a name that anyone can take on Gitea. */
const ACTIONS_USER_ID = -2;
const CANNOT_RESOLVE: Write = {
  outcome: "rejected",
  reason: "forbidden",
  message: "Gitea's API cannot resolve or reopen a conversation.",
};

/** Gitea, and Forgejo, which shares its API. */
export function createGiteaForge(target: PullRequestTarget, options: ForgeOptions): Forge {
  const { apiUrl, token, repository, number } = target;
  const api = new Api(target, options, {
    repositoryUrl: `${apiUrl}/repos/${repository}`,
    headers: token ? { authorization: `token ${token}` } : {},
    largestPage: "page=1&limit=50",
    writeGapMs: 0,
  });
  const pulls = new PullReader(api, target, options.defaultBranch);
  const ownLogin = memoize(async () => token && readOwnLogin(api, apiUrl, options.env));
  const accounts = createOwnAccounts(ownLogin, ({ login, id }) => login === "gitea-actions" || id === ACTIONS_USER_ID);
  const source = { api, number, ownLogin, accounts };

  return {
    dialect: {
      maxBodyLength: MAX_BODY_LENGTH,
      suggestionTag: () => undefined,
      linkTo: (place) =>
        `${pulls.repositoryUrl}/src/commit/${place.commit}/${encodePath(place.path)}${lineFragment(place, "L")}`,
    },
    ...createCodeReader(target, options, createGiteaRemote(api, pulls)),
    readPullRequest: () => pulls.read(),
    readHistory: () => readHistory(source),
    believe: accounts.believe,
    readIssue: (issue) => pulls.readIssue(issue),
    listPullRequests: (state) => pulls.list(`state=${state}&sort=recentupdate`),
    readHistories: (pullRequests) => readEachHistory(pullRequests, (each) => readComments({ ...source, number: each })),
    readMergedThreads: () => readMergedThreads(source),
    canWrite: memoize((login: string) => canWrite(api, apiUrl, login)),
    warnings: () => pulls.warnings(),

    createReview: (review) => createReview(source, review),
    createComment: (body) => api.write(`POST /issues/${number}/comments`, { body }),
    editComment: (id, body) => api.write(`PATCH /issues/comments/${id}`, { body }),
    deleteComment: (id) => api.write(`DELETE /issues/comments/${id}`),
    editThread: (thread, body) => api.write(`PATCH /issues/comments/${thread.id}`, { body }),
    deleteThread: (thread) => api.write(`DELETE /issues/comments/${thread.id}`),
    replyInThread: (thread, body) => replyInThread(source, thread, body),
    deleteReply: (_, { id }) => api.write(`DELETE /issues/comments/${id}`),
    resolveThread: async () => CANNOT_RESOLVE,
    unresolveThread: async () => CANNOT_RESOLVE,
    react: ({ id }, content) => api.write(`POST /issues/comments/${id}/reactions`, { content }),
    setStatus: (head, status) => api.write(`POST /statuses/${head}`, statusFields(status)),
  };
}

async function readOwnLogin(api: Api, apiUrl: string, env: Environment): Promise<string> {
  const [url, User] = [`${apiUrl}/user`, z.object({ login: z.string() })];
  if (!runsInGiteaActions(env)) return (await api.get(url, User)).login;
  // A job's own token belongs to a built-in account, which some versions do not describe.
  const builtIn = env.FORGEJO_ACTIONS === "true" ? "forgejo-actions" : "gitea-actions";
  return (await api.find(url, User, [401, 403, 404]))?.login ?? builtIn;
}
