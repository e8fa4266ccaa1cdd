import type { FileStatus, LineRange } from "./change.ts";
import type { Dropped, Finding, Severity } from "./finding.ts";
import type { Provider, Strategy } from "../settings/settings.ts";
import type { Warning } from "./warning.ts";

export interface Usage {
  /** Requests that reached a provider, retries included. A reply from the cache is none. */
  calls: number;
  /** All input, the cached part included. */
  inputTokens: number;
  cachedInputTokens: number;
  outputTokens: number;
  /** Null when a model that was called has no known price. */
  costUsd: number | null;
}

export type ExcludedReason =
  | "lfs-pointer"
  | "submodule"
  | "lockfile"
  | "generated"
  | "vendored"
  | "binary"
  | "filtered"
  | "secret-file"
  | "no-content";
export type SkippedReason =
  "max-chunks" | "max-files" | "max-file-tokens" | "not-retrieved" | "too-large" | "no-model" | "not-yet-read";
export type FailedReason = "model-error" | "cost-cap" | "unreadable" | "interrupted";

/** Why a file was not read, or not read whole. */
export type Unread =
  | { outcome: "excluded"; reason: ExcludedReason }
  | { outcome: "skipped"; reason: SkippedReason }
  | { outcome: "failed"; reason: FailedReason };

export interface FileFacts {
  path: string;
  oldPath?: string;
  status: FileStatus;
  binary: boolean;
  additions: number;
  deletions: number;
  addedRanges: LineRange[];
  /** Present when the file was read in part. Lines of the new file; of the old one if it was deleted. */
  unreadRanges?: LineRange[];
  readVia?: "summary";
}

export type ReviewedFile = FileFacts & (Unread | { outcome: "reviewed"; reason: null });
export type PlannedFile = FileFacts & (Unread | { outcome: "planned"; reason: null });

export interface PassSummary {
  files: string[];
  /** Of the serialised diff, counted as UTF-8 bytes ÷ 4. */
  tokens: number;
  oversized: boolean;
}

export interface ChangeSummary {
  base: string | null;
  head: string | null;
  since: string | null;
  label: string;
}

export interface ModelsUsed {
  provider: Exclude<Provider, "auto" | "none">;
  review: string;
  verify: string;
}

/** `limited`: the user's own settings left files unread. `incomplete`: something failed, or no model was found. */
export type ReviewStatus = "complete" | "limited" | "incomplete";

export interface Gate {
  /** Why the gate failed, a sentence each; empty when it passed. */
  failures: string[];
  failOnSeverity: Severity | "none";
  /** What `reticle review` exits with. */
  exitCode: 0 | 1 | 3 | 4;
}

/** A finding that no longer counts, and why. */
export interface ClosedFinding extends Pick<Finding, "id" | "title" | "severity" | "path" | "startLine"> {
  status: "fixed" | "refuted" | "dismissed";
  by: string;
  reason: string;
}

/** A request that the calling agent is to answer. */
export interface AgentTask {
  kind: string;
  /** The absolute paths of the file to read, and of the one to write. */
  request: string;
  reply: string;
  /** Why the reply that is there could not be read. */
  problem?: string;
}

/** The result of a review, and the JSON report as it stands. */
export interface Review {
  version: 1;
  status: ReviewStatus;
  change: ChangeSummary;
  summary: string;
  findings: Finding[];
  dropped: Dropped[];
  /** Every dismissal in force, and what this run found to be fixed or refuted. */
  closed?: ClosedFinding[];
  files: ReviewedFile[];
  passes: PassSummary[];
  packing: Strategy;
  /** Null when no model read the change. */
  models: ModelsUsed | null;
  usage: Usage;
  gate: Gate;
  /** With `provider: agent`, what must be answered before the run can go on. Nothing else is decided yet. */
  tasks?: AgentTask[];
  warnings: Warning[];
}

/** What is remembered of a branch or a pull request, and the JSON of `reticle findings`. */
export interface FindingList {
  version: 1;
  label: string;
  /** The open ones, most important first. */
  findings: Finding[];
  closed: ClosedFinding[];
  warnings: Warning[];
}

export interface Estimate {
  inputTokens: number;
  outputTokens: number;
  /** Null when a model in use has no known price. */
  costUsd: number | null;
  /** The lowest `maxCostUsd` under which this review can run. */
  smallestCapUsd: number | null;
}

/** The files whose rules apply, by path. */
export interface RuleFiles {
  settings: string[];
  guidelines: string[];
}

export interface Plan {
  version: 1;
  change: ChangeSummary;
  files: PlannedFile[];
  passes: PassSummary[];
  packing: Strategy;
  /** Why this strategy, and what it cannot see. */
  packingReason: string;
  blindSpot: string;
  models: ModelsUsed | null;
  estimate: Estimate;
  warnings: Warning[];
  /** Absent from the plan that a review announces as progress. */
  ruleFiles?: RuleFiles;
}

export type Step = "summarise" | "find" | "verify" | "rank" | "reproduce" | "retest" | "fix";

export type Progress =
  | { kind: "planned"; plan: Plan }
  | { kind: "step"; step: Step; done: number; total: number }
  | { kind: "download"; name: string; receivedBytes: number; totalBytes: number | null }
  | { kind: "local-model"; phase: "reading" | "writing"; tokensPerSecond: number; secondsLeft: number | null }
  | { kind: "pull-requests"; listed: number; read: number | undefined }
  | { kind: "note"; message: string };

export type OnProgress = (progress: Progress) => void;
