import { basename } from "node:path";
import * as z from "zod";
import { isListed, SEVERITIES } from "../../core/finding.ts";
import type { AgentTask, FindingList, Review } from "../../core/report.ts";
import { describeResult, describeStatus } from "../../report/wording.ts";
import type { FixReport } from "../run/fix.ts";

const Place = { id: z.string(), title: z.string(), severity: z.enum(SEVERITIES), path: z.string(), startLine: z.int() };
const Finding = z.looseObject({ ...Place, message: z.string(), suggestion: z.string().nullable() });
const Closed = z.object({
  ...Place,
  status: z.enum(["fixed", "refuted", "dismissed"]),
  by: z.string(),
  reason: z.string(),
});
const warnings = z.array(z.object({ code: z.string(), message: z.string() }));

const Task = z.object({
  id: z.string(),
  kind: z.string(),
  request: z.string().describe("The file to read; the tool `task` gives its text too"),
  reply: z.string().describe("The file that `answer` writes"),
  problem: z.string().optional().describe("Why your last reply could not be read"),
});

/** Any tool that uses a model may have to be called again. */
const unfinished = {
  message: z.string().describe("What happened, and what to do next"),
  tasks: z.array(Task).optional(),
};

export const RUNNING = {
  status: "running",
  message: "Not finished. Call this tool again with the same arguments.",
} as const;

export function idOf({ request }: AgentTask): string {
  return basename(request, ".md");
}

export function describeTasks(tasks: AgentTask[]): { status: "tasks"; message: string; tasks: z.infer<typeof Task>[] } {
  const message =
    "Not finished. Read each task's request, pass your reply to `answer`, and then call this tool again with the same arguments.";
  return { status: "tasks", message, tasks: tasks.map((task) => ({ id: idOf(task), ...task })) };
}

export const ReviewResult = z.object({
  status: z.enum(["running", "tasks", "complete", "limited", "incomplete"]),
  ...unfinished,
  summary: z.string().optional(),
  findings: z.array(Finding).optional(),
  lesserFindings: z.array(Finding).optional().describe("Open too, but minor or past the cap"),
  closed: z.array(Closed).optional().describe("What this review found fixed, and the dismissals"),
  gate: z.object({ failures: z.array(z.string()), failOnSeverity: z.string(), exitCode: z.int() }).optional(),
  models: z.object({ provider: z.string(), review: z.string(), verify: z.string() }).nullish(),
  costUsd: z.number().nullish(),
  warnings: warnings.optional(),
});

export function describeReview(review: Review): z.infer<typeof ReviewResult> {
  const { status, summary, findings, dropped, closed, gate, models, usage } = review;
  return {
    status,
    message: [describeStatus(review), describeResult(review)].filter(Boolean).join(" "),
    summary,
    findings: findings.map((finding) => ({ ...finding })),
    lesserFindings: dropped.filter(isListed).map((finding) => ({ ...finding })),
    closed,
    gate,
    models,
    costUsd: models?.provider === "agent" ? undefined : usage.costUsd,
    warnings: review.warnings,
  };
}

const Fix = z.object({
  ...z.object(Place).omit({ severity: true }).shape,
  status: z.enum(["fixed", "applied", "still-open", "not-applied", "would-apply"]),
  detail: z.string(),
  files: z.array(z.string()),
});

export const FixResult = z.object({
  status: z.enum(["running", "tasks", "complete"]),
  ...unfinished,
  fixes: z.array(Fix).optional(),
  patch: z.string().optional(),
  warnings: warnings.optional(),
});

export function describeFixes(report: FixReport): z.infer<typeof FixResult> {
  const message = report.exitCode === 0 ? "Done." : "Not every finding is fixed. See each one's detail.";
  return FixResult.parse({ ...report, status: "complete", message });
}

export const FindingsResult = z.object({ findings: z.array(Finding), closed: z.array(Closed), warnings });

export function describeFindings(list: FindingList): z.infer<typeof FindingsResult> {
  return FindingsResult.parse(list);
}
