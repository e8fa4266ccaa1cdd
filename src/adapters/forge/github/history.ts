import pMap from "p-map";
import * as z from "zod";
import { ReticleError } from "../../../core/error.ts";
import type { Forge, History, ListedPullRequest, Thread } from "../../../ports/forge.ts";
import type { IsOurs, OwnAccounts } from "../accounts.ts";
import type { Api } from "../api.ts";
import { unlessNotFound } from "../failure.ts";
import { memoize } from "../memoize.ts";
import { CONCURRENT_READS, MAX_RECENT_PULLS, readEachHistory } from "../lists.ts";
import { hasUnknownEditor, nodeFor, threadFor, type DetailsReader } from "./details.ts";
import { nodesOf, type CommentNode } from "./graphql.ts";
import { isSameAccount } from "./identity.ts";
import { CommentReply, PullReply, ReactionReply, toComment } from "./replies.ts";

/** The bounds of a look back over the whole repository. */
const RECENT_COMMENT_PAGES = 2;
const MAX_RECENT_REACTED = 20;
/** The oldest are read one by one, so that a few long-lived ones do not bring in years of the repository's comments. */
const HISTORIES_READ_SINGLY = 25;
const NOBODY: IsOurs = () => false;

const IssueComment = CommentReply.extend({
  node_id: z.string().nullish(),
  updated_at: z.string().nullish(),
  issue_url: z.string().nullish(),
  pull_request_url: z.string().nullish(),
});
const ReviewComment = IssueComment.extend({
  path: z.string(),
  in_reply_to_id: z.number().nullish(),
  reactions: z.object({ "-1": z.number().nullish() }).nullish(),
});
const ClosedPull = z
  .object({ number: z.number() })
  .and(PullReply.pick({ html_url: true, merged: true, merged_at: true }));
type IssueComment = z.infer<typeof IssueComment>;
type ReviewComment = z.infer<typeof ReviewComment>;

interface RestThread {
  opening: ReviewComment;
  replies: ReviewComment[];
}

export interface HistorySource {
  api: Api;
  /** Undefined without a token. */
  details: DetailsReader | undefined;
  number: number;
  accounts: OwnAccounts;
  readThumbsDown: (comment: ReviewComment) => Promise<string[]>;
}

export async function readHistory(source: HistorySource): Promise<History> {
  const [comments, reviewComments] = await listComments(source.api, source.number);
  const restThreads = groupThreads(reviewComments);
  const openings = restThreads.map(({ opening }) => opening);
  const { details, hadOutage } = (await source.details?.read(comments, openings)) ?? {};
  const isOurs = comments.length + openings.length > 0 ? await source.accounts.read() : NOBODY;
  // To call such a comment tampered with would throw away good state, and pay for a whole review.
  if (hadOutage && [...comments, ...openings].some((each) => isOurs(each.user) && hasUnknownEditor(each, details))) {
    const cause = "GitHub's GraphQL API failed to tell who edited our comments, so their state cannot be believed.";
    throw new ReticleError("forge", `${cause} Try again later.`);
  }

  const readThread = async (rest: RestThread): Promise<Thread> => {
    const node = threadFor(rest.opening, details);
    const thread = await withThumbsDown(source, rest, isOurs);
    if (!node) return thread;
    const login = node.isResolved ? node.resolvedBy?.login : undefined;
    return {
      ...thread,
      opening: { ...thread.opening, tampered: isTampered(rest.opening, nodesOf(node.comments)) },
      resolved: node.isResolved,
      resolvedBy:
        login === undefined ? undefined : { login, ours: isOurs({ login }) || isOurs({ login: `${login}[bot]` }) },
    };
  };
  return {
    comments: comments.map((comment) => ({
      ...toComment(comment, isOurs),
      tampered: isTampered(comment, details?.comments),
    })),
    threads: await pMap(restThreads, readThread, { concurrency: CONCURRENT_READS }),
  };
}

/** GitHub lists a whole repository's comments, a hundred to a request. */
export async function* readHistories(
  source: HistorySource,
  pullRequests: ListedPullRequest[],
): ReturnType<Forge["readHistories"]> {
  const { api, accounts } = source;
  const isOurs = await accounts.read();
  const readThread = async (thread: RestThread): Promise<Thread> =>
    thread.opening.reactions?.["-1"] ? withThumbsDown(source, thread, isOurs) : toThread(thread, isOurs);
  const toHistory = async (comments: IssueComment[], reviewComments: ReviewComment[]): Promise<History> => ({
    comments: comments.map((comment) => toComment(comment, isOurs)),
    threads: await pMap(groupThreads(reviewComments), readThread, { concurrency: 1 }),
  });
  const rest = pullRequests.toSorted((a, b) => a.createdAt.localeCompare(b.createdAt));
  const oldest = rest.splice(0, HISTORIES_READ_SINGLY);
  yield* readEachHistory(oldest, async (number) => toHistory(...(await listComments(api, number))));
  if (!rest[0]) return;

  const query = `sort=created&direction=asc&since=${rest[0].createdAt.replace(/\.\d+/, "")}`;
  const comments = await api.list(`/issues/comments?${query}`, IssueComment);
  const reviewComments = await api.list(`/pulls/comments?${query}`, ReviewComment);
  yield* readEachHistory(rest, async (number) => {
    const isOnIt = (comment: IssueComment): boolean => pullNumberOf(comment) === number;
    return toHistory(comments.filter(isOnIt), reviewComments.filter(isOnIt));
  });
}

function listComments(api: Api, number: number): Promise<[IssueComment[], ReviewComment[]]> {
  return Promise.all([
    api.list(`/issues/${number}/comments`, IssueComment),
    api.list(`/pulls/${number}/comments`, ReviewComment),
  ]);
}

function pullNumberOf({ pull_request_url, issue_url }: IssueComment): number {
  const url = pull_request_url ?? issue_url ?? "";
  return Number(url.slice(url.lastIndexOf("/") + 1));
}

export async function readMergedThreads(source: HistorySource): ReturnType<Forge["readMergedThreads"]> {
  const { api } = source;
  const recent = await api.list("/pulls/comments?sort=created&direction=desc", ReviewComment, RECENT_COMMENT_PAGES);
  const isOurs = recent.length > 0 ? await source.accounts.read() : NOBODY;
  const numberOf = ({ opening }: RestThread): number => pullNumberOf(opening);
  const threads = groupThreads(recent)
    .filter((thread) => isOurs(thread.opening.user) && numberOf(thread) > 0 && numberOf(thread) !== source.number)
    .reverse();

  const urls = await readMergedUrls(api, [...new Set(threads.map(numberOf))]);
  const merged = threads.filter((thread) => urls.has(numberOf(thread)));
  const beyondBound = new Set(merged.filter(({ opening }) => mayBeDisliked(opening)).slice(MAX_RECENT_REACTED));
  return pMap(
    merged.filter((thread) => !beyondBound.has(thread)),
    async (thread) => ({
      ...(await withThumbsDown(source, thread, isOurs)),
      pullRequestUrl: urls.get(numberOf(thread)) ?? "",
    }),
    { concurrency: CONCURRENT_READS },
  );
}

async function readMergedUrls(api: Api, numbers: number[]): Promise<Map<number, string>> {
  if (numbers.length === 0) return new Map();
  const closed = "/pulls?state=closed&sort=updated&direction=desc&per_page=100";
  const listed = numbers.length > 1 ? await api.find(closed, z.array(ClosedPull)) : undefined;
  const readOne = (number: number): Promise<z.infer<typeof ClosedPull> | undefined> =>
    api.find(`/pulls/${number}`, ClosedPull);
  const pulls = listed ?? (await pMap(numbers.slice(0, MAX_RECENT_PULLS), readOne, { concurrency: CONCURRENT_READS }));
  return new Map(
    pulls.flatMap((pull) => (pull?.merged || pull?.merged_at ? [[pull.number, pull.html_url ?? ""]] : [])),
  );
}

/** Oldest first. A reply whose opening comment is gone, or too old to be listed, is left out. */
function groupThreads(comments: ReviewComment[]): RestThread[] {
  const threadOf = new Map<number, RestThread>();
  for (const comment of comments.toSorted((a, b) => a.id - b.id)) {
    const thread = comment.in_reply_to_id ? threadOf.get(comment.in_reply_to_id) : { opening: comment, replies: [] };
    if (!thread || threadOf.has(comment.id)) continue;
    if (comment.in_reply_to_id) thread.replies.push(comment);
    threadOf.set(comment.id, thread);
  }
  return [...new Set(threadOf.values())];
}

function toThread({ opening, replies }: RestThread, isOurs: IsOurs): Thread {
  return {
    id: String(opening.id),
    path: opening.path,
    opening: toComment(opening, isOurs),
    replies: replies.map((reply) => toComment(reply, isOurs)),
    thumbsDown: [],
    resolved: false,
    resolvedBy: undefined,
  };
}

async function withThumbsDown(source: HistorySource, rest: RestThread, isOurs: IsOurs): Promise<Thread> {
  const thread = toThread(rest, isOurs);
  return thread.opening.ours ? { ...thread, thumbsDown: await source.readThumbsDown(rest.opening) } : thread;
}

function isTampered(reply: IssueComment, nodes: CommentNode[] = []): boolean {
  const editor = nodeFor(reply, nodes)?.editor?.login;
  return editor !== undefined && !isSameAccount(editor, reply.user?.login);
}

/** A comment carries only a count, and the people cost a request: that is made again only when the count changes. */
export function createThumbsDownReader(api: Api): (comment: ReviewComment) => Promise<string[]> {
  const read = memoize(async (id: string, _count: string) => {
    // The comment may have been deleted since it was listed.
    const reactions = await api.list(`/pulls/comments/${id}/reactions`, ReactionReply).catch(unlessNotFound);
    return (reactions ?? []).flatMap(({ content, user }) => (content === "-1" && user ? [user.login] : []));
  });
  return async (comment) => (mayBeDisliked(comment) ? read(String(comment.id), String(comment.reactions?.["-1"])) : []);
}

/** The counts are optional, and their absence is not a zero. */
function mayBeDisliked({ reactions }: ReviewComment): boolean {
  return !reactions || Boolean(reactions["-1"]);
}
