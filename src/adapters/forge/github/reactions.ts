import { z } from "zod";
import type { Api } from "../api.ts";
import { unlessNotFound } from "../failure.ts";
import { memoize } from "../memo.ts";
import { ReactionReply } from "./replies.ts";

export const ReactionCounts = z.object({ "-1": z.number().nullish() }).nullish();

export interface Reacted {
  id: number;
  reactions?: z.infer<typeof ReactionCounts>;
}

/** A comment carries only a count, and the people cost a request: that is made again only when the count changes. */
export function createThumbsDownReader(api: Api): (comment: Reacted) => Promise<string[]> {
  const read = memoize(async (id: string, _count: string) => {
    // The comment may have been deleted since it was listed.
    const reactions = await api.list(`/pulls/comments/${id}/reactions`, ReactionReply).catch(unlessNotFound);
    return (reactions ?? []).flatMap(({ content, user }) => (content === "-1" && user ? [user.login] : []));
  });
  return async (comment) => (mayBeDisliked(comment) ? read(String(comment.id), String(comment.reactions?.["-1"])) : []);
}

/** The counts are optional, and their absence is not a zero. */
export function mayBeDisliked({ reactions }: Reacted): boolean {
  return !reactions || Boolean(reactions["-1"]);
}
