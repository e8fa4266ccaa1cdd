import { messageOf, ReticleError } from "../../core/error.ts";
import { isAtLeast, type Severity } from "../../core/finding.ts";
import { exitCodeOf, type NotReviewed, type Reviewed } from "../../core/outcome.ts";
import type { Review } from "../../core/report.ts";
import { annotationsOf } from "../../report/annotation.ts";
import { inertPhrase } from "../../report/inert.ts";
import { renderMarkdown } from "../../report/markdown.ts";
import { renderTerminal } from "../../report/terminal.ts";
import { allFindings, describeGate, describeStatus } from "../../report/wording.ts";
import { annotate, log, writeJobSummary, type Level, type Step } from "./step.ts";

const LOG_WIDTH = 120;

export async function showNotReviewed(step: Step, { reason, failsGate }: NotReviewed): Promise<void> {
  setOutputs(step, { status: "not-reviewed", findings: 0, skipped: 0, "cost-usd": 0 });
  annotate(step, failsGate ? "error" : "notice", `Not reviewed. ${reason}`);
  await writeJobSummary(step, `**Not reviewed.** ${inertPhrase(reason)}\n`);
}

/** The counts stay unset: a zero would pass for a clean review. */
export async function showError(step: Step, error: unknown): Promise<void> {
  setOutputs(step, { status: "incomplete" });
  annotate(step, "error", messageOf(error));
  if (!(error instanceof ReticleError) && error instanceof Error) log(step, error.stack ?? "");
  await writeJobSummary(step, `**The review failed.** ${inertPhrase(messageOf(error))}\n`);
}

export async function showReview(step: Step, outcome: Reviewed): Promise<void> {
  const { review, delivery } = outcome;
  const exitCode = exitCodeOf(outcome);
  const { costUsd } = review.usage;
  setOutputs(step, {
    status: review.status,
    findings: allFindings(review).length,
    skipped: review.files.filter(({ outcome }) => outcome === "skipped").length,
    "cost-usd": costUsd === null ? "" : Number(costUsd.toFixed(6)),
  });
  log(step, renderTerminal(review, { color: false, width: LOG_WIDTH }));

  // A step shows ten annotations of each level, so the reason for a failure goes first.
  const status = describeStatus(review);
  if (exitCode === 1) annotate(step, "error", describeGate(review) ?? "");
  if (exitCode === 3) annotate(step, "error", status ?? "The review could not be published.");
  else if (status !== undefined) annotate(step, "warning", status);
  for (const { message } of review.warnings) annotate(step, "warning", message);
  if (delivery.kind !== "published") annotateFindings(step, review);
  await writeJobSummary(step, renderMarkdown(review));
}

function annotateFindings(step: Step, review: Review): void {
  for (const { finding, startLine, endLine, text } of annotationsOf(review)) {
    const title = `${finding.severity}: ${finding.ruleId}`;
    annotate(step, levelOf(finding.severity), text, { title, file: finding.path, startLine, endLine });
  }
}

function levelOf(severity: Severity): Level {
  if (isAtLeast(severity, "high")) return "error";
  return severity === "medium" ? "warning" : "notice";
}

function setOutputs({ runner }: Step, outputs: Record<string, string | number>): void {
  for (const [name, value] of Object.entries(outputs)) runner.setOutput(name, String(value));
}
