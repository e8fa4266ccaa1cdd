import { Reply } from "../forge/server.ts";

/** GitHub's own. A test may lower them rather than build thousands of files. */
export const LIMITS = {
  bodyLength: 65_536,
  comparedFiles: 300,
  comparedCommits: 250,
  listedFiles: 3_000,
  diffFiles: 300,
  diffLines: 20_000,
  treeEntries: 100_000,
  patchBytes: 300_000,
  countedBytes: 1_000_000,
  inlineContentBytes: 1_000_000,
};

/** Plain data, so that it can be copied. */
export function createState() {
  return {
    // Past 32 bits, as GitHub's ids are.
    lastId: 5_000_000_000,
    pulls: [],
    /** By number. */
    issues: {},
    comments: [],
    reviewComments: [],
    reviews: [],
    statuses: [],
    forgotten: [] as string[],
    tokens: {},
    permissions: { maintainer: "admin", author: "write" } as Record<string, string>,
    app: undefined,
    remainingRequests: Infinity,
  };
}

export function addToken(state, { login = "github-actions[bot]", ...permissions }) {
  const token = `${login.endsWith("[bot]") ? "ghs" : "ghp"}_fake${++state.lastId}`;
  state.tokens[token] = { login, contents: "read", pullRequests: "write", statuses: "write", ...permissions };
  return token;
}

/** GitHub counts whole seconds. */
export const now = () => new Date().toISOString().replace(/\.\d+/, "");

export function addComment(state, list, fields) {
  const comment = { id: ++state.lastId, reactions: [], createdAt: now(), ...fields };
  list.push(comment);
  return comment;
}

export function removeComment(state, id) {
  state.comments = state.comments.filter((comment) => comment.id !== id);
  state.reviewComments = state.reviewComments.filter((comment) => comment.id !== id);
  // The first reply becomes the opening comment.
  const [heir, ...others] = state.reviewComments.filter((comment) => comment.in_reply_to_id === id);
  if (heir) delete heir.in_reply_to_id;
  for (const reply of others) reply.in_reply_to_id = heir.id;
}

export function orNotFound(value) {
  if (value === undefined) throw new Reply(404, { message: "Not Found" });
  return value;
}

export function findPull({ state }, number) {
  return orNotFound(state.pulls.find((pull) => pull.number === Number(number)));
}

export function changedFiles({ repository }, pull, head = pull.head) {
  return repository.diff(repository.mergeBase(pull.baseSha, head), head);
}

export function account(login) {
  return login === null ? null : { login, type: login.endsWith("[bot]") ? "Bot" : "User" };
}
