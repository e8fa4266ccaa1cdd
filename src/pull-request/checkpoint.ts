import type { ReviewStatus } from "../core/report.ts";
import { FIXED, hasStatus, isOver, type LastReview, type Memory, type Tracked } from "../findings/memory.ts";
import { pathKey } from "../review/scope.ts";
import { fromStored, toStored } from "../findings/stored.ts";
import type { Checkpoint, Spending, StoredTracked } from "./stored-format.ts";

// Memory to and from the checkpoint that a summary holds.

/** What a checkpoint holds besides memory. */
export interface CheckpointExtras extends Pick<Checkpoint, "baseBranch" | "draft"> {
  spending: Spending;
  status: ReviewStatus;
  /** The ids of findings whose comment the forge would not take at their present lines. */
  refused: Set<string>;
  /** Those of findings that were dismissed before the gate asked for reasons. */
  excused: Set<string>;
}

export function toCheckpoint(memory: Memory, last: LastReview, extras: CheckpointExtras): Checkpoint {
  const { head, since, passes, oversized, models, warnings, summary, pending, excluded, overflow } = last;
  const { baseBranch, draft, spending, status } = extras;
  const overIds = memory.findings.filter(isOver).map(({ finding }) => finding.id);
  return {
    head,
    base: last.base ?? head,
    baseBranch,
    draft,
    filters: last.settingsHash,
    folders: last.folders,
    summary,
    reading: { status, since, passes, oversized, models, warnings },
    pending,
    excluded,
    overflow,
    findings: memory.findings.map((tracked) => storeTracked(tracked, extras)),
    fixed: [...new Set([...memory.retiredIds, ...overIds])],
    learned: last.suppressed,
    learnedBy: last.suppressedBy,
    hidden: last.hidden,
    ...spending,
  };
}

function storeTracked(tracked: Tracked, { refused, excused }: CheckpointExtras): StoredTracked {
  const { finding, head, provenAt, needsRecheck, placement, closure } = tracked;
  const text = hasStatus(tracked, "fixed") && {
    message: "",
    snippet: "",
    suggestion: null,
    evidence: [],
    symptoms: [],
    reproduction: undefined,
  };
  const isExcused = closure?.status === "dismissed" && excused.has(finding.id);
  return {
    finding: toStored({ ...finding, ...text }),
    head,
    provenAt,
    doubtful: needsRecheck,
    rankedWith: tracked.rankedWith,
    status: isOver(tracked) ? "fixed" : closure ? "dismissed" : "open",
    closure: isExcused ? undefined : closure,
    comment: placement === "posted" || !refused.has(finding.id) ? (placement ?? "due") : "refused",
  };
}

/** A dismissal is left off, since every run reads those afresh. */
export function trackedOf(stored: StoredTracked): Tracked {
  const { finding, head, provenAt, doubtful, status, closure, comment, rankedWith } = stored;
  return {
    finding: fromStored(finding),
    head,
    provenAt,
    needsRecheck: doubtful,
    rankedWith,
    placement: comment === "posted" || comment === "held" ? comment : undefined,
    closure: status === "fixed" ? (closure ?? FIXED) : undefined,
  };
}

export function lastReviewOf(checkpoint: Checkpoint, summaryText: string): LastReview {
  const { head, base, filters, summary, reading, pending, overflow, learned, learnedBy } = checkpoint;
  const { since, passes, oversized, models, warnings } = reading;
  const excluded = checkpoint.excluded ?? excludedInText(summaryText);
  // Without knowing what was left out, and why, the next run must read it all.
  const isKnown = excluded !== undefined && (learnedBy !== undefined || learned.length === 0);
  return {
    head,
    base,
    since,
    settingsHash: isKnown ? filters : "",
    folders: checkpoint.folders,
    pending,
    excluded: excluded ?? [],
    suppressed: learned,
    suppressedBy: learnedBy ?? [],
    hidden: checkpoint.hidden,
    overflow,
    summary,
    passes,
    oversized,
    models,
    warnings,
  };
}

/** The first release named excluded files only in the summary's text. Undefined if that list is cut. */
function excludedInText(text: string): string[] | undefined {
  const [, count = "0", list = ""] = /^<summary>([\d,]+) files? excluded<\/summary>([^]*)/m.exec(text) ?? [];
  const paths = [...list.matchAll(/^- (`+) ?(.*?) ?\1\r?$/gm)].map((match) => match[2] ?? "");
  return paths.length === Number(count.replaceAll(",", "")) ? paths.map(pathKey) : undefined;
}
