import { asResult, asWaiting, type PullRequestResult } from "./core/outcome.ts";
import type { Plan, Progress, Review } from "./core/report.ts";
import { checkOptions } from "./entry/run/check-options.ts";
import { runPlan, runReview } from "./entry/run/local.ts";
import type { CommonOptions, InProcess, PlanOptions, PullRequestOptions, ReviewOptions } from "./entry/run/options.ts";

export type { FileStatus, LineRange, Side } from "./core/change.ts";
export type { DownloadRequest } from "./core/download.ts";
export { ReticleError, type ErrorCode } from "./core/error.ts";
export type { Category, Dropped, DropReason, Evidence, Finding, Reproduction, Severity } from "./core/finding.ts";
export type { PullRequestResult } from "./core/outcome.ts";
export type {
  AgentTask,
  Estimate,
  Plan,
  PlannedFile,
  Progress,
  Review,
  ReviewedFile,
  ReviewStatus,
  Usage,
} from "./core/report.ts";
export type { Settings } from "./settings/settings.ts";
export type { Warning } from "./core/warning.ts";
export { renderCodeQuality } from "./report/code-quality.ts";
export { renderJson } from "./report/json.ts";
export { renderMarkdown, type MarkdownOptions } from "./report/markdown.ts";
export { renderSarif } from "./report/sarif.ts";
export { renderTerminal, type TerminalOptions } from "./report/terminal.ts";
export type { PlanOptions, PullRequestOptions, ReviewOptions } from "./entry/run/options.ts";

/** What `review` would read, leave out and cost. Needs no key and calls no model. */
export async function plan(options: PlanOptions = {}): Promise<Plan> {
  checkOptions(options, "change");
  return runPlan(inProcess(options));
}

/**
 * Reviews a change from git or from a diff. Rejects with a `ReticleError` only before any model call;
 * after that, whatever fails is part of the result, whose `status` is then `incomplete`.
 */
export async function review(options: ReviewOptions = {}): Promise<Review> {
  checkOptions(options, "change");
  return runReview(inProcess(options)).catch((error: unknown) => asWaiting(error).review);
}

/** Reviews a pull request, and with `post` publishes the result on it. */
export async function reviewPullRequest(options: PullRequestOptions = {}): Promise<PullRequestResult> {
  checkOptions(options, "pullRequest");
  const { runPullRequest } = await import("./entry/run/pull-request.ts");
  return asResult(await runPullRequest(inProcess(options)).catch(asWaiting));
}

function inProcess<Options extends CommonOptions>(options: Options): InProcess<Options> {
  const onProgress = (progress: Progress): void => {
    // A fault in the caller's display, thrown or rejected, must not cost a review that is being paid for.
    new Promise((resolve) => resolve(options.onProgress?.(progress))).catch(() => {});
  };
  return { ...options, cwd: options.cwd ?? process.cwd(), env: options.env ?? process.env, onProgress };
}
