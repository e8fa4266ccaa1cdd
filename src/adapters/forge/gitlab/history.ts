import * as z from "zod";
import type { Comment, Forge, History, PullRequestTarget, Thread } from "../../../ports/forge.ts";
import { createOwnAccounts, isBot, type OwnAccounts } from "../accounts.ts";
import type { Api } from "../api.ts";
import { inUtc } from "../conventions.ts";
import { memoize } from "../memoize.ts";
import { MAX_RECENT_PULLS, recentOwnThreads, withThumbsDown } from "../lists.ts";
import { User, type MergeRequestReader } from "./merge-request.ts";

const DEVELOPER_ACCESS = 30;
const RECENT_DISCUSSION_PAGES = 2;
const OUTDATED_NOTICE = /^changed this (line|file) in /;
/** GitLab resolves an outdated thread and writes its notice in one step. */
const MAX_NOTICE_DELAY_MS = 10_000;

const Note = z.object({
  id: z.number(),
  body: z.string().nullish(),
  author: User.nullish(),
  system: z.boolean().nullish(),
  position: z.object({ new_path: z.string().nullish(), old_path: z.string().nullish() }).nullish(),
  resolved: z.boolean().nullish(),
  resolved_by: User.nullish(),
  resolved_at: z.string().nullish(),
  created_at: z.string().nullish(),
});
type Note = z.infer<typeof Note>;
const Discussion = z.object({ id: z.string(), notes: z.array(Note) });
const Award = z.object({ name: z.string(), user: User });
const MergedReply = z.object({ iid: z.number(), web_url: z.string() });

/** The discussions of a project's merge requests, and who may have a say in them. */
export class Discussions {
  readonly accounts: OwnAccounts;
  readonly #api: Api;
  readonly #target: PullRequestTarget;
  readonly #mergeRequest: MergeRequestReader;
  /** Membership is looked up by id, which each note and reaction brings along. */
  readonly #userIds = new Map<string, number>();

  constructor(api: Api, target: PullRequestTarget, mergeRequest: MergeRequestReader) {
    this.#api = api;
    this.#target = target;
    this.#mergeRequest = mergeRequest;
    const readOwnName = memoize(async () => (await api.get(`${target.apiUrl}/user`, User)).username);
    // A CI job's token cannot post, so there is no CI account.
    this.accounts = createOwnAccounts(readOwnName, () => false);
  }

  async readHistory(): Promise<History> {
    const { number } = this.#target;
    const { comments, threads } = await this.read(number);
    return { comments, threads: await withThumbsDown(threads, (thread) => this.#readThumbsDown(number, thread)) };
  }

  async readMergedThreads(): ReturnType<Forge["readMergedThreads"]> {
    const path = `/merge_requests?state=merged&order_by=updated_at&per_page=${MAX_RECENT_PULLS}`;
    const merged = ((await this.#api.find(path, z.array(MergedReply))) ?? [])
      .filter(({ iid }) => iid !== this.#target.number)
      .map(({ iid, web_url }) => ({ number: iid, url: web_url }));
    const read = async (number: number): Promise<Thread[]> =>
      (await this.read(number, RECENT_DISCUSSION_PAGES)).threads;
    return withThumbsDown(await recentOwnThreads(merged, read), (thread) =>
      this.#readThumbsDown(thread.number, thread),
    );
  }

  async canWrite(username: string): Promise<boolean> {
    if (username === "") return false;
    const search = `${this.#target.apiUrl}/users?username=${encodeURIComponent(username)}`;
    const id = this.#userIds.get(username) ?? (await this.#api.get(search, z.array(User)))[0]?.id;
    const member = id ? await this.#api.find(`/members/all/${id}`, z.object({ access_level: z.number() })) : undefined;
    return (member?.access_level ?? 0) >= DEVELOPER_ACCESS;
  }

  /** Without reactions. */
  async read(number: number, maxPages = Infinity): Promise<History> {
    const isOurs = await this.accounts.read();
    const toComment = ({ id, author, body, created_at, position }: Note): Comment => ({
      id: String(id),
      url: `${this.#mergeRequest.projectUrl}/-/merge_requests/${number}#note_${id}`,
      author: author ? this.#nameOf(author) : "",
      body: body ?? "",
      createdAt: inUtc(created_at),
      byBot: isBot(author?.username ?? ""),
      inThread: Boolean(position),
      ours: isOurs(author && { login: author.username }),
      // The API does not say who edited a note.
      tampered: false,
    });

    const history: History = { comments: [], threads: [] };
    for (const { id, notes } of await this.#api.list(`/merge_requests/${number}/discussions`, Discussion, maxPages)) {
      const written = notes.filter((note) => !note.system);
      const [first, ...replies] = written;
      const path = first?.position?.new_path ?? first?.position?.old_path;
      if (!first || !path) {
        history.comments.push(...written.map(toComment));
        continue;
      }
      const resolver = first.resolved && !wasResolvedByPush(first, notes) ? first.resolved_by : undefined;
      const login = resolver ? this.#nameOf(resolver) : undefined;
      history.threads.push({
        id,
        path,
        opening: toComment(first),
        replies: replies.map(toComment),
        thumbsDown: [],
        resolved: first.resolved ?? false,
        resolvedBy: login === undefined ? undefined : { login, ours: isOurs({ login }) },
      });
    }
    history.comments.sort((a, b) => Number(a.id) - Number(b.id));
    return history;
  }

  async #readThumbsDown(number: number, { opening }: Thread): Promise<string[]> {
    const path = `/merge_requests/${number}/notes/${opening.id}/award_emoji?per_page=100`;
    const awards = (await this.#api.find(path, z.array(Award))) ?? [];
    // Each skin tone has a name of its own.
    return awards.filter(({ name }) => name.startsWith("thumbsdown")).map(({ user }) => this.#nameOf(user));
  }

  #nameOf({ id, username }: z.infer<typeof User>): string {
    if (id) this.#userIds.set(username, id);
    return username;
  }
}

/**
 * A project can have outdated threads resolved, in the pusher's name. The API leaves out GitLab's `resolved_by_push`,
 * so the sign is the notice that follows at once. Without the times to tell by, the notice alone counts.
 */
function wasResolvedByPush({ resolved_by, resolved_at }: Note, thread: Note[]): boolean {
  return thread.some(({ system, body, author, created_at }) => {
    if (!system || author?.username !== resolved_by?.username || !OUTDATED_NOTICE.test(body ?? "")) return false;
    const delayMs = Date.parse(created_at ?? "") - Date.parse(resolved_at ?? "");
    return Number.isNaN(delayMs) || (delayMs >= 0 && delayMs <= MAX_NOTICE_DELAY_MS);
  });
}
