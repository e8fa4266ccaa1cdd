import type { Write } from "../../core/forge.ts";
import { nodesOf, type CommentNode, type Details, type GraphQl, type ThreadNode } from "./graphql.ts";

interface RestComment {
  id: number;
  node_id?: string | null;
  body?: string | null;
  created_at?: string | null;
  updated_at?: string | null;
}

/**
 * Who edited and who resolved what. A run reads the history up to three times, and GraphQL is asked again only once a
 * text was edited. So a thread that is resolved during a run counts from the next, like one resolved just after it.
 */
export class DetailsReader {
  readonly #graphQl: GraphQl;
  #last: { bodies: Map<number, RestComment["body"]>; details: Details } | undefined;
  /** Kept past a write of ours, since a thread's id does not change. */
  #known: Details | undefined;
  #openings: RestComment[] = [];

  constructor(graphQl: GraphQl) {
    this.#graphQl = graphQl;
  }

  async read(comments: RestComment[], openings: RestComment[]): Promise<Details | undefined> {
    this.#openings = openings;
    const last = this.#last;
    const isUnedited = ({ id, body, created_at, updated_at }: RestComment): boolean =>
      last?.bodies.has(id) ? last.bodies.get(id) === body : created_at === updated_at;
    const all = [...comments, ...openings];
    if (last && all.every(isUnedited)) return last.details;

    const details =
      all.length > 0
        ? await this.#graphQl.readDetails({ comments: comments.length > 0 })
        : { threads: [], comments: [] };
    this.#last = details && { bodies: new Map(all.map(({ id, body }) => [id, body])), details };
    this.#known = details ?? this.#known;
    return details;
  }

  async resolveThread(id: string): Promise<Write> {
    const opening = this.#openings.find((comment) => String(comment.id) === id) ?? { id: Number(id) };
    this.#last = undefined;
    if (!threadFor(opening, this.#known)) {
      this.#known = await this.#graphQl.readDetails({ comments: false }).catch(() => undefined);
    }
    const thread = threadFor(opening, this.#known);
    if (thread) return this.#graphQl.resolveThread(thread.id);
    return { outcome: "rejected", reason: "forbidden", message: "GitHub's GraphQL API did not list this thread." };
  }
}

export function threadFor(opening: RestComment, details: Details | undefined): ThreadNode | undefined {
  return details?.threads.find((thread) => nodeFor(opening, nodesOf(thread.comments)));
}

export function nodeFor(comment: RestComment, nodes: CommentNode[]): CommentNode | undefined {
  return nodes.find(({ id, databaseId }) => databaseId === comment.id || (id && id === comment.node_id));
}
