import type { Dropped } from "../../core/finding.ts";
import type { Role } from "../../ports/model.ts";
import type { ReviewedFile, ReviewStatus, Usage } from "../../core/report.ts";
import type { Strategy } from "../../settings/settings.ts";
import type { Warning } from "../../core/warning.ts";
import type { Bug, Extent } from "./case.ts";
import type { Size } from "./options.ts";

/** What a reviewer said, with all of its fields that are known. */
export type Remark = Omit<Dropped, "reason" | "detail" | "sameAs">;

export type FileReading = Pick<ReviewedFile, "path" | "unreadRanges" | "readVia"> & {
  /** Why the file, or a part of it, was not read. */
  unread?: { outcome: string; reason: string };
};

/** What one arm made of one change. */
export interface Attempt {
  /** `refused`: before any call. `failed`: by an error. `stopped`: by Ctrl-C or the run's budget. */
  status: ReviewStatus | "planned" | "refused" | "failed" | "stopped";
  packing: Strategy | null;
  /** In the order that a reader meets them. */
  findings: Remark[];
  dropped: Dropped[];
  files: FileReading[];
  warnings: Warning[];
}

export interface Expense {
  /** Replayed calls count with their first usage. In a dry run, an estimate. */
  usage: Usage;
  /** Requests by role, replayed ones included. */
  requests: Partial<Record<Role, number>>;
  replayed: number;
  /** Null unless every request reached the model. */
  latencyMs: number | null;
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
  "over-cap",
  "latent",
] as const;
export type Loss = (typeof LOSSES)[number];

export interface Fate {
  /** `reached`: a dry run's best. `unjudged`: the judge's call failed, so the bug counts for no arm. */
  outcome: Loss | "caught" | "reached" | "unjudged";
  /** Whether the bug's lines were put before a model. */
  reached: boolean;
  /** Of the comment that caught it, from 1. */
  rank: number | null;
  detail: string;
}

export interface Trial extends Omit<Attempt, "files">, Expense {
  arm: string;
  linesRead: number;
  viaSummary: boolean;
  unreadFiles: FileReading[];
  /** All that the finder proposed, kept or dropped. */
  candidates: number;
  /** One for each bug of the case, in order. */
  fates: Fate[];
}

export interface JudgedBug extends Bug {
  /** Null when no judge was asked. */
  verdict: { reasoning: string } | { failure: string } | null;
}

export interface CaseResult extends Extent {
  id: string;
  repo: string;
  base: string | null;
  head: string | null;
  size: Size;
  /** Whether every arm and the judge got to the end. Only such cases are scored, so that all arms meet the same bugs. */
  finished: boolean;
  bugs: JudgedBug[];
  trials: Trial[];
}

export function notReviewed(status: "refused" | "failed" | "stopped", code: string, message: string): Attempt {
  return { status, packing: null, findings: [], dropped: [], files: [], warnings: [{ code, message }] };
}

export function wasReviewed({ status }: Pick<Attempt, "status">): boolean {
  return status !== "refused" && status !== "failed" && status !== "stopped";
}
