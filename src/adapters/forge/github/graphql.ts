import * as z from "zod";
import { unlessForgeFails } from "../../../core/error.ts";
import type { PullRequestTarget, Write } from "../../../ports/forge.ts";
import type { Environment } from "../../../settings/settings.ts";
import { clip } from "../../../core/text.ts";
import type { Api } from "../api.ts";
import { wasAnswered } from "../failure.ts";
import { Account } from "./replies.ts";

const VIEWER_FIELD = "viewer { login }";

const THREADS_FIELD = `reviewThreads(first: 100, after: $cursor) {
  pageInfo { hasNextPage endCursor }
  nodes { id isResolved resolvedBy { login } comments(first: 1) { nodes { id editor { login } } } }
}`;

const COMMENTS_FIELD = `comments(first: 100, after: $commentCursor) {
  pageInfo { hasNextPage endCursor }
  nodes { id editor { login } }
}`;

const NO_SUCH_API = [404, 405, 501];
/** A later try would get the same answer. */
const REFUSED = [...NO_SUCH_API, 400, 401, 403, 422];
const MAX_PAGES = 100;
const MAX_MESSAGE_LENGTH = 200;

const connection = <T>(node: z.ZodType<T>): z.ZodType<Connection<T> | null | undefined> =>
  z
    .object({
      nodes: z.array(node.nullable()).nullish(),
      pageInfo: z.object({ hasNextPage: z.boolean(), endCursor: z.string().nullish() }).nullish(),
    })
    .nullish();

interface Connection<T> {
  nodes?: (T | null)[] | null;
  pageInfo?: { hasNextPage: boolean; endCursor?: string | null } | null;
}

const CommentNode = z.object({ id: z.string().nullish(), editor: Account });
const ThreadNode = z.object({
  id: z.string(),
  isResolved: z.boolean(),
  resolvedBy: Account,
  comments: connection(CommentNode),
});
const PullNode = z.object({ reviewThreads: connection(ThreadNode), comments: connection(CommentNode) });
const Data = z.object({
  viewer: Account.catch(null),
  repository: z.object({ pullRequest: PullNode }).nullish().catch(null),
});
const Errors = z.object({ errors: z.array(z.object({ type: z.string().nullish(), message: z.string() })).nullish() });
const Reply = Errors.extend({ data: Data.nullish() });

export type CommentNode = z.infer<typeof CommentNode>;
export type ThreadNode = z.infer<typeof ThreadNode>;

export interface Details {
  threads: ThreadNode[];
  comments: CommentNode[];
}

/** What REST does not tell: who we are, who edited a comment, which threads are resolved. Undefined if it fails. */
export class GraphQl {
  /** The server has said that it has no such API, so it is not asked again. */
  isAbsent = false;
  /** How many queries have failed for a reason that may pass. */
  outages = 0;
  readonly #api: Api;
  readonly #target: PullRequestTarget;
  readonly #url: string;
  /** An App's name rides along with the first query, which spares a request. */
  #wantsViewer: boolean;
  #viewer: string | undefined;

  constructor(api: Api, target: PullRequestTarget, env: Environment) {
    this.#api = api;
    this.#target = target;
    this.#wantsViewer = isAppToken(target.token, env);
    const named = URL.parse(env.GITHUB_GRAPHQL_URL ?? "");
    const sameHost = named?.origin === new URL(target.apiUrl).origin;
    this.#url = sameHost ? named.href : `${target.apiUrl.replace(/(?<=\/api)\/v3$/, "")}/graphql`;
  }

  async readViewer(): Promise<string | undefined> {
    if (this.#viewer === undefined) await this.#ask({ query: `query { ${VIEWER_FIELD} }` });
    return this.#viewer;
  }

  /** Threads and comments come in one query, which goes on while either list does. */
  async readDetails(wanted: { comments: boolean }): Promise<Details | undefined> {
    const details: Details = { threads: [], comments: [] };
    let cursors: Cursors = { cursor: null, ...(wanted.comments && { commentCursor: null }) };
    for (let page = 0; page < MAX_PAGES && Object.keys(cursors).length > 0; page++) {
      const pull = await this.#readPage(cursors);
      if (!pull) return wanted.comments ? this.readDetails({ comments: false }) : undefined;
      const threads = "cursor" in cursors ? pull.reviewThreads : undefined;
      const comments = "commentCursor" in cursors ? pull.comments : undefined;
      details.threads.push(...nodesOf(threads));
      details.comments.push(...nodesOf(comments));
      cursors = {
        ...(threads?.pageInfo?.hasNextPage && { cursor: threads.pageInfo.endCursor }),
        ...(comments?.pageInfo?.hasNextPage && { commentCursor: comments.pageInfo.endCursor }),
      };
    }
    return details;
  }

  setResolved(threadId: string, resolved: boolean): Promise<Write> {
    const verb = resolved ? "resolve" : "unresolve";
    const query = `mutation ($threadId: ID!) {
      ${verb}ReviewThread(input: { threadId: $threadId }) { thread { id isResolved } }
    }`;
    return this.#api.write(`POST ${this.#url}`, { query, variables: { threadId } }, (reply) => {
      const [error] = Errors.safeParse(reply).data?.errors ?? [];
      if (!error) return { outcome: "done" };
      const cause = `GitHub did not ${verb} the thread (${clip(error.message, MAX_MESSAGE_LENGTH)}).`;
      if (error.type === "NOT_FOUND") return { outcome: "rejected", reason: "gone", message: cause };
      if (error.type === "RATE_LIMITED") return { outcome: "rejected", reason: "rate-limited", message: cause };
      if (error.type !== "FORBIDDEN") return { outcome: "unknown", message: cause };
      return {
        outcome: "rejected",
        reason: "forbidden",
        message: `${cause} That takes the contents: write permission.`,
      };
    });
  }

  async #readPage(cursors: Cursors): Promise<z.infer<typeof PullNode> | undefined> {
    const [owner, name] = this.#target.repository.split("/");
    const declared = Object.keys(cursors).map((cursor) => `, $${cursor}: String`);
    const fields = ["cursor" in cursors ? THREADS_FIELD : "", "commentCursor" in cursors ? COMMENTS_FIELD : ""];
    const withViewer = this.#wantsViewer && this.#viewer === undefined;
    this.#wantsViewer = false;
    const query = `query ($owner: String!, $name: String!, $number: Int!${declared.join("")}) {
      repository(owner: $owner, name: $name) { pullRequest(number: $number) { ${fields.join(" ")} } }
      ${withViewer ? VIEWER_FIELD : ""}
    }`;
    const variables = { owner, name, number: this.#target.number, ...cursors };
    const pull = (await this.#ask({ query, variables }))?.repository?.pullRequest;
    return !pull && withViewer ? this.#readPage(cursors) : pull;
  }

  async #ask(request: object): Promise<z.infer<typeof Data> | undefined> {
    if (this.isAbsent) return undefined;
    const reply = await this.#api.query(this.#url, request, Reply).catch((error: unknown) => {
      this.isAbsent = wasAnswered(error, NO_SUCH_API);
      if (!wasAnswered(error, REFUSED)) this.outages++;
      return unlessForgeFails(error);
    });
    if (reply && failedWhileRunning(reply)) this.outages++;
    this.#viewer ??= reply?.data?.viewer?.login;
    return reply?.data ?? undefined;
  }
}

/** A query that the server's schema does not allow is never run: it gets no `data`, and errors without a type. */
function failedWhileRunning({ data, errors }: z.infer<typeof Reply>): boolean {
  return (errors ?? []).some(({ type, message }) => data !== undefined || type || /went wrong/i.test(message));
}

/** Whether the token is an App's, as that of Actions is, as far as can be told without asking. */
export function isAppToken(token: string | undefined, env: Environment): boolean {
  return token?.startsWith("ghs_") === true || env.GITHUB_ACTIONS === "true";
}

/** A list that has ended has no key here. */
interface Cursors {
  cursor?: string | null;
  commentCursor?: string | null;
}

export function nodesOf<T>(list: Connection<T> | null | undefined): T[] {
  return list?.nodes?.filter((node) => node !== null) ?? [];
}
