import * as z from "zod";
import type { CommitStatus, ListedPullRequest } from "../../ports/forge.ts";
import { clip } from "../../core/text.ts";

/** The name under which branch protection finds the gate. */
const STATUS_NAME = "reticle";
/** GitHub's limit, the smallest of the three. */
const MAX_STATUS_LENGTH = 140;

export function statusFields({ state, description, url }: CommitStatus): object {
  // GitHub refuses characters beyond U+FFFF here.
  const plain = description.replace(/[\u{10000}-\u{10ffff}]/gu, "");
  return { state, context: STATUS_NAME, description: clip(plain, MAX_STATUS_LENGTH), ...(url && { target_url: url }) };
}

/** `#L3`, or `#L3-L5` where the last line has that prefix. */
export function lineFragment({ startLine, endLine }: { startLine: number; endLine: number }, prefix: "L" | ""): string {
  return `#L${startLine}${endLine > startLine ? `-${prefix}${endLine}` : ""}`;
}

/** Gitea writes times in the server's own zone. */
export function inUtc(time: string | null | undefined): string {
  return new Date(Date.parse(time ?? "") || 0).toISOString();
}

export const Times = z.object({
  created_at: z.string().nullish(),
  updated_at: z.string().nullish(),
  merged_at: z.string().nullish(),
  closed_at: z.string().nullish(),
});

export function timesOf(reply: z.infer<typeof Times>): Pick<ListedPullRequest, "createdAt" | "updatedAt" | "closedAt"> {
  const closed = reply.merged_at ?? reply.closed_at;
  return {
    createdAt: inUtc(reply.created_at),
    updatedAt: inUtc(reply.updated_at),
    closedAt: closed ? inUtc(closed) : undefined,
  };
}
