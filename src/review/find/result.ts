import type { FileDiff } from "../../core/change.ts";
import type { Dropped } from "../../core/finding.ts";
import type { Failure } from "../../ports/model.ts";
import type { FailedReason } from "../../core/report.ts";
import { leaveOut, type LeftOut, type Piece } from "../plan/pass.ts";
import type { Candidate } from "./reply.ts";

/** What reading some pieces came to. Each of their diffs is in `read` or in `leftOut`. */
export interface FindResult {
  summary: string;
  candidates: Candidate[];
  malformed: Dropped[];
  read: FileDiff[];
  leftOut: LeftOut[];
  /** What went wrong and was not made good, a line each. */
  faults: string[];
  /** The paths of those in `read` whose reading broke off. */
  unfinished: string[];
}

export function findResult(fields: Partial<FindResult>): FindResult {
  return { summary: "", candidates: [], malformed: [], read: [], leftOut: [], faults: [], unfinished: [], ...fields };
}

export function lose(pieces: Piece[], { cause, message }: Pick<Failure, "cause" | "message">): FindResult {
  const reason: FailedReason = cause === "cost-cap" || cause === "interrupted" ? cause : "model-error";
  // The pipeline says once why it was interrupted.
  return findResult({
    leftOut: leaveOut(pieces, { outcome: "failed", reason }),
    faults: reason === "interrupted" ? [] : [message],
  });
}

/** The first pass holds what matters most and knows the outline of the rest, so its summary stands for all. */
export function mergeResults(results: FindResult[]): FindResult {
  return {
    summary: results.find((result) => result.summary !== "")?.summary ?? "",
    candidates: results.flatMap((result) => result.candidates),
    malformed: results.flatMap((result) => result.malformed),
    read: results.flatMap((result) => result.read),
    leftOut: results.flatMap((result) => result.leftOut),
    faults: results.flatMap((result) => result.faults),
    unfinished: results.flatMap((result) => result.unfinished),
  };
}
