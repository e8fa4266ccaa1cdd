import pMap from "p-map";
import * as z from "zod";
import type { Forge, History, Thread } from "../../../ports/forge.ts";
import type { IsOurs, OwnAccounts } from "../accounts.ts";
import type { Api } from "../api.ts";
import { Account, CommentReply, PullReply, ReactionReply, toComment } from "../github/replies.ts";
import { CONCURRENT_READS, recentOwnThreads, withThumbsDown } from "../lists.ts";

const MAX_RECENT_REVIEWS = 10;
const REPLY_MARKER = /^<!-- reticle:reply-to:(\d+) -->\r?\n/;

const ReviewReply = z.object({
  id: z.number(),
  state: z.string(),
  user: Account,
  comments_count: z.number().nullish(),
});
const CodeComment = CommentReply.extend({
  path: z.string(),
  position: z.number().nullish(),
  original_position: z.number().nullish(),
  pull_request_review_id: z.number().nullish(),
  resolver: Account,
});
const ClosedPull = PullReply.pick({ html_url: true, merged: true }).extend({ number: z.number() });
type CodeComment = z.infer<typeof CodeComment>;

export interface HistorySource {
  api: Api;
  number: number;
  /** Undefined without a token. */
  ownLogin: () => Promise<string | undefined>;
  accounts: OwnAccounts;
}

export async function readHistory(source: HistorySource): Promise<History> {
  const { comments, threads } = await readComments(source);
  return { comments, threads: await withThumbsDown(threads, (thread) => readThumbsDown(source.api, thread)) };
}

/** The history without its reactions. */
export async function readComments({ api, number, accounts }: HistorySource): Promise<History> {
  const isOurs = await accounts.read();
  const comments = await api.list(`/issues/${number}/comments`, CommentReply);
  return {
    comments: comments.map((comment) => toComment(comment, isOurs)),
    threads: groupThreads(await listCodeComments(api, number), isOurs),
  };
}

export async function readMergedThreads({
  api,
  number,
  accounts,
}: HistorySource): ReturnType<Forge["readMergedThreads"]> {
  const isOurs = await accounts.read();
  const closed = await api.get("/pulls?state=closed&sort=recentupdate&page=1&limit=20", z.array(ClosedPull.nullable()));
  const merged = closed.flatMap((pull) =>
    pull?.merged && pull.number !== number ? [{ number: pull.number, url: pull.html_url ?? "" }] : [],
  );
  const threads = await recentOwnThreads(merged, async (other) =>
    groupThreads(await listCodeComments(api, other, MAX_RECENT_REVIEWS), isOurs),
  );
  return withThumbsDown(threads, (thread) => readThumbsDown(api, thread));
}

export function listReviews(api: Api, number: number): Promise<z.infer<typeof ReviewReply>[]> {
  return api.list(`/pulls/${number}/reviews`, ReviewReply);
}

export async function listReviewComments(api: Api, number: number, reviewId: number): Promise<CodeComment[]> {
  return (await api.find(`/pulls/${number}/reviews/${reviewId}/comments`, z.array(CodeComment).nullable())) ?? [];
}

export async function listCodeComments(api: Api, number: number, maxReviews = Infinity): Promise<CodeComment[]> {
  const reviews = (await listReviews(api, number))
    .filter((review) => review.state !== "PENDING" && review.comments_count !== 0)
    .slice(-maxReviews);
  const lists = await pMap(reviews, ({ id }) => listReviewComments(api, number, id), { concurrency: CONCURRENT_READS });
  return lists.flat().sort((a, b) => a.id - b.id);
}

/**
 * Gitea's API has no replies: its pages show the comments on one line together. Each finding of ours is a thread of
 * its own, and a reply of ours names its thread.
 */
function groupThreads(comments: CodeComment[], isOurs: IsOurs): Thread[] {
  const placed: { reply: CodeComment; thread: Thread }[] = [];
  for (const reply of comments) {
    const comment = toComment(reply, isOurs);
    const [marker = "", threadId] = (comment.ours && REPLY_MARKER.exec(comment.body)) || [];
    const onLine = placed.filter((other) => placeOf(other.reply) === placeOf(reply));
    const inReview = onLine.findLast((other) => other.reply.pull_request_review_id === reply.pull_request_review_id);
    const isMarked = comment.ours && isOurWriting(comment.body);
    const parent = isMarked ? placed.find(({ thread }) => thread.id === threadId) : (inReview ?? onLine.at(-1));
    parent?.thread.replies.push({ ...comment, body: comment.body.slice(marker.length) });
    if (parent || !marker) placed.push({ reply, thread: parent?.thread ?? openThread(reply, isOurs) });
  }
  return [...new Set(placed.map(({ thread }) => thread))];
}

function openThread(reply: CodeComment, isOurs: IsOurs): Thread {
  const { id, path, resolver } = reply;
  const resolvedBy = resolver ? { login: resolver.login, ours: isOurs(resolver) } : undefined;
  const opening = toComment(reply, isOurs);
  return { id: String(id), path, opening, replies: [], thumbsDown: [], resolved: Boolean(resolver), resolvedBy };
}

export function asReplyTo({ id }: Thread, body: string): string {
  return `<!-- reticle:reply-to:${id} -->\n${body}`;
}

/** A person may lend us their token and still write comments of their own. Ours open with a hidden marker. */
export function isOurWriting(body: string): boolean {
  return body.startsWith("<!-- reticle:");
}

function placeOf({ path, position, original_position }: CodeComment): string {
  return position ? `${path}:${position}` : `${path}:-${original_position}`;
}

async function readThumbsDown(api: Api, thread: Thread): Promise<string[]> {
  const reactions = await api.find(`/issues/comments/${thread.id}/reactions`, z.array(ReactionReply).nullable());
  return reactions?.flatMap(({ content, user }) => (content === "-1" && user ? [user.login] : [])) ?? [];
}
