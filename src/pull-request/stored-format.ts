import * as z from "zod";
import type { ModelsUsed, Unread } from "../core/report.ts";
import { closure, evidence, finding, id } from "../findings/stored.ts";

// What we store on a pull request. A team runs mixed versions, so a later release may add fields and values, and each
// value that is not known is read as the one that loses least. Any other change needs a new STATE_VERSION.
export const STATE_VERSION = 1;

// Commits end up in git's arguments, in addresses and in Markdown.
const commit = z.string().regex(/^[0-9a-f]{7,64}$/);

/** Opens each inline comment. It outlives the summary, and changes only when there is more to say of its finding. */
export const THREAD_STATE = z.object({
  finding,
  /** The commit whose lines the finding names. */
  head: commit,
  /** Findings that look like this one, and that its run knew to be other bugs. */
  distinctFrom: z.array(id),
});
export type ThreadState = z.infer<typeof THREAD_STATE>;

const tracked = z.object({
  finding,
  head: commit,
  provenAt: commit,
  /** It needs a recheck. */
  doubtful: z.boolean(),
  /** A refuted finding is `fixed` here. */
  status: z.enum(["open", "fixed", "dismissed"]).catch("open"),
  /** Absent from a dismissal that was accepted before the gate asked for reasons. */
  closure: closure.optional().catch(undefined),
  rankedWith: z.array(id).optional().catch(undefined),
  /** `held`: back, by the cap. `refused`: by the forge, at these lines. */
  comment: z.enum(["due", "held", "refused", "posted"]).catch("held"),
});
export type StoredTracked = z.infer<typeof tracked>;

const unread: z.ZodType<Unread> = z
  .union([
    z.object({
      outcome: z.literal("skipped"),
      reason: z.enum(["max-chunks", "max-files", "max-file-tokens", "not-retrieved", "too-large", "no-model"]),
    }),
    z.object({
      outcome: z.literal("failed"),
      reason: z.enum(["model-error", "cost-cap", "unreadable", "interrupted"]),
    }),
  ])
  .catch({ outcome: "failed", reason: "unreadable" });

const provider = z.custom<ModelsUsed["provider"]>((name) => typeof name === "string" && /^[\w-]{1,40}$/.test(name));

/** Part of the checkpoint, or a marker of its own until a review has ended. */
export const SPENDING = z.object({
  costUsd: z.number().min(0).nullable(),
  /** The ids of the latest runs that it counts. */
  paidRuns: z.array(id).optional().catch(undefined),
  /** Absent where an earlier release left out the runs that failed or were overtaken. */
  countsAllRuns: z.boolean().optional().catch(undefined),
});
export type Spending = z.infer<typeof SPENDING>;

/** Opens each reply to a comment. */
export const ANSWER_STATE = z.object({
  /** The comment's key. */
  to: z.string(),
  /** It only says why the answer is still to come. */
  provisional: z.literal(true).optional().catch(undefined),
  /** For a model's answer: the id of its finding, or `change`. */
  about: z.string().optional().catch(undefined),
  /** It withdraws that finding. */
  closure: closure.optional().catch(undefined),
  /** The code that refuted it. */
  evidence: evidence.optional().catch(undefined),
});
export type AnswerState = z.infer<typeof ANSWER_STATE>;

/** Opens the summary. Its fields are those of memory's `LastReview`. */
export const CHECKPOINT = z.object({
  head: commit,
  base: commit,
  baseBranch: z.string(),
  draft: z.boolean(),
  filters: z.string(),
  folders: z.record(id, id).optional().catch(undefined),
  summary: z.string(),
  reading: z.object({
    status: z.enum(["complete", "limited", "incomplete"]).catch("incomplete"),
    since: commit.nullable(),
    passes: z.int().min(0),
    oversized: z.array(z.string()),
    models: z.object({ provider, review: z.string(), verify: z.string() }).nullable().catch(null),
    warnings: z.array(z.object({ code: z.string(), message: z.string() })),
  }),
  pending: z.array(z.object({ path: z.string(), unread: unread.optional() })),
  excluded: z.array(id).optional(),
  overflow: z.enum(["none", "findings", "everything"]).catch("everything"),
  /** Those that are fixed, or have a comment, may be left out for room. */
  findings: z.array(tracked),
  fixed: z.array(id),
  learned: z.array(id),
  learnedBy: z.array(id).optional(),
  hidden: z.array(z.string()).optional().catch(undefined),
  ...SPENDING.shape,
});
export type Checkpoint = z.infer<typeof CHECKPOINT>;
