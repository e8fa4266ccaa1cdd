import type { Write } from "../../../ports/forge.ts";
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

  /** `hadOutage`: what is missing from the details may be there on a later try. */
  async read(comments: RestComment[], openings: RestComment[]): Promise<{ details?: Details; hadOutage: boolean }> {
    this.#openings = openings;
    const last = this.#last;
    const isUnedited = (comment: RestComment): boolean =>
      last?.bodies.has(comment.id) ? last.bodies.get(comment.id) === comment.body : !mayBeEdited(comment);
    const all = [...comments, ...openings];
    if (last && all.every(isUnedited)) return { details: last.details, hadOutage: false };

    const outagesBefore = this.#graphQl.outages;
    const details =
      all.length > 0
        ? await this.#graphQl.readDetails({ comments: comments.length > 0 })
        : { threads: [], comments: [] };
    const hadOutage = this.#graphQl.outages > outagesBefore;
    const bodies = new Map(all.map(({ id, body }) => [id, body]));
    this.#last = details && !hadOutage ? { bodies, details } : undefined;
    this.#known = details ?? this.#known;
    return { details, hadOutage };
  }

  async setResolved(id: string, resolved: boolean): Promise<Write> {
    const opening = this.#openings.find((comment) => String(comment.id) === id) ?? { id: Number(id) };
    this.#last = undefined;
    if (!threadFor(opening, this.#known)) {
      this.#known = await this.#graphQl.readDetails({ comments: false }).catch(() => undefined);
    }
    const thread = threadFor(opening, this.#known);
    if (thread) return this.#graphQl.setResolved(thread.id, resolved);
    return { outcome: "rejected", reason: "forbidden", message: "GitHub's GraphQL API did not list this thread." };
  }
}

/** REST tells that a comment was edited, but not by whom. */
export function hasUnknownEditor(comment: RestComment, details: Details | undefined): boolean {
  return mayBeEdited(comment) && !nodeFor(comment, details?.comments ?? []) && !threadFor(comment, details);
}

function mayBeEdited({ created_at, updated_at }: RestComment): boolean {
  return created_at !== updated_at;
}

export function threadFor(opening: RestComment, details: Details | undefined): ThreadNode | undefined {
  return details?.threads.find((thread) => nodeFor(opening, nodesOf(thread.comments)));
}

export function nodeFor(comment: RestComment, nodes: CommentNode[]): CommentNode | undefined {
  return nodes.find(({ id }) => id && id === comment.node_id);
}
