import * as z from "zod";
import { CATEGORIES, SEVERITIES, type Finding } from "../core/finding.ts";
import type { Unread } from "../core/report.ts";
import { PROVIDERS } from "../settings/settings.ts";

// What we store on a pull request. A later release may add fields; any other change needs a new STATE_VERSION.
export const STATE_VERSION = 1;

// Commits and ids end up in git's arguments, in addresses and in Markdown.
const commit = z.string().regex(/^[0-9a-f]{7,64}$/);
const id = z.string().regex(/^[0-9a-z][\w-]{0,63}$/);
const line = z.int().min(0);
const side = z.enum(["LEFT", "RIGHT"]);
const lines = { path: z.string(), startLine: line, endLine: line, snippet: z.string() };

const finding: z.ZodType<Finding> = z.object({
  ...lines,
  id,
  side,
  origin: z.enum(["model", "check"]),
  state: z.enum(["new", "standing"]).transform(() => "standing" as const),
  ruleId: z.string(),
  title: z.string(),
  message: z.string(),
  severity: z.enum(SEVERITIES),
  category: z.enum(CATEGORIES),
  confidence: z.number(),
  suggestion: z.string().nullable(),
  evidence: z.array(z.object({ ...lines, side: side.optional() })),
  inDiff: z.boolean(),
  proof: z.enum(["confirmed", "latent", "unchecked"]),
});

/** Opens each inline comment. It outlives the summary, and changes only when its finding is better proven. */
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
  /** The commit whose lines the finding names. */
  head: commit,
  /** The commit at which it was last shown to be true. */
  provenAt: commit,
  /** Its code has changed, and no verdict has come since. */
  doubtful: z.boolean(),
  status: z.enum(["open", "fixed", "dismissed"]),
  /** `held`: back, by the cap. `refused`: by the forge, at these lines. */
  comment: z.enum(["due", "held", "refused", "posted"]),
});
export type Tracked = z.infer<typeof tracked>;

const unread: z.ZodType<Unread> = z.union([
  z.object({
    outcome: z.literal("skipped"),
    reason: z.enum(["max-chunks", "max-files", "max-file-tokens", "not-retrieved", "too-large", "no-model"]),
  }),
  z.object({ outcome: z.literal("failed"), reason: z.enum(["model-error", "cost-cap", "unreadable", "interrupted"]) }),
]);

/** What the last run that read anything had to say, so that the summary can be written again without a model. */
const reading = z.object({
  status: z.enum(["complete", "limited", "incomplete"]),
  since: commit.nullable(),
  passes: z.int().min(0),
  oversized: z.array(z.string()),
  models: z
    .object({ provider: z.enum(PROVIDERS).exclude(["auto", "none"]), review: z.string(), verify: z.string() })
    .nullable(),
  warnings: z.array(z.object({ code: z.string(), message: z.string() })),
});
export type Reading = z.infer<typeof reading>;

/** Opens the summary. */
export const CHECKPOINT = z.object({
  head: commit,
  base: commit,
  baseBranch: z.string(),
  draft: z.boolean(),
  /** A hash of the settings that decide what is read and kept. */
  filters: z.string(),
  summary: z.string(),
  reading,
  /** Files to read again. One without `unread` was read, but not all that was found in it is settled. */
  pending: z.array(z.object({ path: z.string(), unread: unread.optional() })),
  /** What did not fit: `findings` without a comment, whose files are pending instead, or even the pending files. */
  overflow: z.enum(["none", "findings", "everything"]),
  /** Open and dismissed findings. Those with a comment may be left out for room. */
  findings: z.array(tracked),
  fixed: z.array(id),
  /** A hash for each candidate that a learning suppressed. */
  learned: z.array(id),
  costUsd: z.number().min(0).nullable(),
});
export type Checkpoint = z.infer<typeof CHECKPOINT>;
export type Pending = Checkpoint["pending"][number];
