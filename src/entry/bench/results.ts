import type { Dropped } from "../../core/finding.ts";
import type { ReviewedFile, ReviewStatus, Usage } from "../../core/report.ts";
import type { Warning } from "../../core/warning.ts";
import type { Role } from "../../ports/model.ts";
import type { Strategy } from "../../settings/settings.ts";
import type { Bug, Extent } from "./case.ts";

/** What a reviewer said, with all of its fields that are known. */
export type Remark = Omit<Dropped, "reason" | "detail" | "sameAs">;

export type FileCoverage = Pick<ReviewedFile, "path" | "unreadRanges" | "readVia"> & {
  /** Why the file, or a part of it, was not read. */
  unread?: { outcome: string; reason: string };
};

/** What one arm made of one change. */
export interface ArmReview {
  /** `refused`: before any call. `failed`: by an error. `stopped`: by Ctrl-C or the run's budget. */
  status: ReviewStatus | "planned" | "refused" | "failed" | "stopped";
  packing: Strategy | null;
  /** The comments, in the order that a reader meets them. */
  findings: Remark[];
  dropped: Dropped[];
  files: FileCoverage[];
  warnings: Warning[];
}

export interface Expense {
  /** Replayed calls count with their first usage. In a dry run, an estimate. */
  usage: Usage;
  /** The same by task, such as `find`. */
  tasks: Record<string, Usage>;
  /** Requests by role, replayed ones included. */
  requests: Partial<Record<Role, number>>;
  replayed: number;
  /** Null unless every request reached the model. */
  latencyMs: number | null;
}

export type ArmResult = { arm: string } & ArmReview & Expense;

export const WORTHS = ["worth-fixing", "minor", "false"] as const;
export type Worth = (typeof WORTHS)[number];

export interface Verdict {
  worth: Worth;
  explanation: string;
  /** Comments on one change share this number if they are about the same problem. */
  problem: number;
}

export interface Judged {
  /** Null without a judge, and for a candidate that was neither a comment nor listed. */
  verdict: Verdict | null;
  /** The known bugs that it reports, as indexes into the case's `bugs`. */
  bugs: number[];
}

/** Where a bug can be lost, in the order of the pipeline. */
export const LOSSES = [
  "refused",
  "excluded",
  "not-read",
  "not-found",
  "unlocated",
  "ungrounded",
  "unverified",
  "merged",
  "gated",
  "minor",
  "over-cap",
  "latent",
] as const;
export type Loss = (typeof LOSSES)[number];

export interface BugOutcome {
  /** `reached`: a dry run's best. `unjudged`: the judge's call failed, so the bug counts for no arm. */
  outcome: Loss | "caught" | "reached" | "unjudged";
  /** Whether the bug's lines were put before a model. */
  reached: boolean;
  /** Whether the finder reported it, whatever became of that. */
  found: boolean;
  /** Of the comment that caught it, from 1. */
  rank: number | null;
  detail: string;
}

export interface Trial extends Omit<ArmResult, "files"> {
  findings: (Remark & Judged)[];
  dropped: (Dropped & Judged)[];
  linesRead: number;
  viaSummary: boolean;
  unreadFiles: FileCoverage[];
  /** All that the finder proposed, kept or dropped. */
  candidates: number;
  /** One for each bug of the case, in order. */
  fates: BugOutcome[];
}

interface JudgedBug extends Bug {
  /** Null when no judge was asked. */
  verdict: { reasoning: string } | { failure: string } | null;
}

export interface CaseResult extends Extent {
  id: string;
  repo: string;
  base: string | null;
  head: string | null;
  /** Whether every arm and the judge got to the end. Only such cases are scored, so that all arms meet the same bugs. */
  finished: boolean;
  /** Why the comments have no verdicts, if the judge failed. */
  judgeFailure: string | null;
  bugs: JudgedBug[];
  trials: Trial[];
}

export function emptyReview(status: ArmReview["status"], ...warnings: Warning[]): ArmReview {
  return { status, packing: null, findings: [], dropped: [], files: [], warnings };
}

export function wasReviewed({ status }: Pick<ArmReview, "status">): boolean {
  return status !== "refused" && status !== "failed" && status !== "stopped";
}
