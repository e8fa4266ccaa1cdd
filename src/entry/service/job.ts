import * as z from "zod";
import type { ForgeKind } from "../../ports/forge.ts";

export const FORGE_KINDS = ["github", "gitea", "gitlab"] as const satisfies ForgeKind[];

// These reach URLs, so each holds only what the forges allow in a name, and no segment is `.` or `..`.
const SEGMENT = String.raw`(?!\.\.?(?:/|$))[\w.+-]{1,255}`;
const NAME = new RegExp(`^${SEGMENT}(?:/${SEGMENT}){1,21}$`);
const LOGIN = z.string().regex(/^(?!\.+$)[\w.-]{1,255}(?:\[bot\])?$/);

/** The forge's address and token are the operator's, and never travel with it. */
export const REPOSITORY = z
  .object({ forge: z.enum(FORGE_KINDS), repository: z.string().regex(NAME) })
  .refine(({ forge, repository }) => forge === "gitlab" || repository.split("/").length === 2, {
    path: ["repository"],
  });
export type Repository = z.infer<typeof REPOSITORY>;

/** Which pull request. */
export const ADDRESS = REPOSITORY.safeExtend({ number: z.int().min(1) });
export type Address = z.infer<typeof ADDRESS>;

/**
 * Leaving draft is a `push` here: the checkpoint already makes that a whole review, whereas `ready` would pay for
 * another at each redelivery.
 */
export const TRIGGER = z.union([
  z.object({ kind: z.enum(["push", "merged"]) }),
  z.object({
    kind: z.enum(["request", "resume", "comment", "dismissal"]),
    by: LOGIN,
    commentId: z.string().optional(),
  }),
  // Gitea's event for a review does not hold its comments, so a worker has to read them.
  z.object({ kind: z.literal("line-comments"), by: LOGIN }),
]);
export type QueuedTrigger = z.infer<typeof TRIGGER>;

/** Covers a job's data and the triggers that wait beside it. Raise it when an older worker would misread either. */
export const JOB_VERSION = 1;

export const JOB = z.object({ version: z.literal(JOB_VERSION), address: ADDRESS });
/** One that waits for the next day's budget. */
export const POSTPONED_REVIEW = z.object({ address: ADDRESS, trigger: TRIGGER });

/** Forges ignore the case of a repository's name. */
export function keyOf({ forge, repository, number }: Address): string {
  return `${forge}/${repository.toLowerCase()}#${number}`;
}
