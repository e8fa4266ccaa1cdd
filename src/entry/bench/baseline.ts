import { createCodebase } from "../../code/context/codebase.ts";
import type { FileDiff, Hunk } from "../../core/change.ts";
import { ReticleError } from "../../core/error.ts";
import { joinSections, section } from "../../core/fence.ts";
import { byImportance, type Finding } from "../../core/finding.ts";
import { intentSection } from "../../review/prompt/instructions.ts";
import type { ModelProfile, Models } from "../../ports/model.ts";
import { showPath } from "../../code/diff/render.ts";
import type { Unread, Usage } from "../../core/report.ts";
import { fitOutput, promptRoomBytes } from "../../review/prompt/token-limits.ts";
import { finderRole } from "../../settings/settings.ts";
import { plural } from "../../core/text.ts";
import { byteLength, modelTokens } from "../../core/tokens.ts";
import { NO_USAGE } from "../../core/usage.ts";
import { locate } from "../../review/find/locate.ts";
import { finderFormat, type FinderReply } from "../../review/find/reply.ts";
import type { PlanJob, ReviewJob } from "../../review/job.ts";
import { redactJob, type SafeJob } from "../../review/redact.ts";
import { triage } from "../../review/triage/triage.ts";
import type { Attempt, FileReading } from "./results.ts";

const BASELINE_SYSTEM = `Review this diff and report the bugs in it. For each, give the path, the line numbers in the new \
file, and those lines as the quote. Answer with one JSON object: {"summary": string, "findings": [...]}.`;

const OUTPUT_TOKENS = { wanted: 16_000, floor: 1000 };
const TYPICAL_OUTPUT_TOKENS = 2500;
const MAX_INTENT_BYTES = 4000;
const ORDINARY_WINDOW_TOKENS = 128_000;

/** Lockfiles and generated code stay in, as in any plain diff. What is secret, or what the user filters out, does not. */
const WITHHELD: Unread["reason"][] = ["secret-file", "filtered", "binary", "no-content", "too-large", "unreadable"];

/** What anyone can do without a tool: the whole diff in one prompt, and every answer taken at its word. */
export async function reviewBaseline(job: ReviewJob & { models: Models }): Promise<Attempt> {
  const { models, settings, signal } = job;
  const role = finderRole(settings);
  const { files, ...triaged } = await chooseFiles(job);
  const safe = await redactJob(job, triaged);
  const attempt: Attempt = { status: "complete", packing: null, findings: [], dropped: [], files, warnings: [] };
  if (triaged.kept.length === 0) return attempt;

  const reply = await models[role].ask({
    system: BASELINE_SYSTEM,
    user: promptFor(safe, safe.triaged.kept, models.profiles[role]),
    format: finderFormat({ brief: false, mayLookUp: false }),
    outputTokens: fitOutput(models.profiles[role], OUTPUT_TOKENS),
    signal,
  });
  const warnings = models.warnings();
  if (reply.ok) return { ...attempt, ...(await placeCandidates(reply.value, safe)), warnings };
  return {
    ...attempt,
    status: "incomplete",
    files: files.map(({ path, unread = { outcome: "failed", reason: "model-error" } }) => ({ path, unread })),
    warnings: [{ code: reply.cause, message: reply.message }, ...warnings],
  };
}

export async function planBaseline(job: PlanJob): Promise<{ files: FileReading[]; usage: Usage }> {
  const { contextWindow = ORDINARY_WINDOW_TOKENS } = job.settings;
  const unknown = { id: "the model", contextWindow, maxOutputTokens: Infinity, price: undefined, small: false };
  const model = job.profiles?.[finderRole(job.settings)] ?? unknown;
  const { files, kept } = await chooseFiles(job);
  if (kept.length === 0) return { files, usage: NO_USAGE };

  const inputTokens = modelTokens(byteLength(BASELINE_SYSTEM + promptFor(job, kept, model)));
  const tokens = { inputTokens, outputTokens: TYPICAL_OUTPUT_TOKENS };
  return { files, usage: { ...NO_USAGE, ...tokens, costUsd: model.price?.costUsd(tokens) ?? null } };
}

async function chooseFiles({
  change,
  settings,
  source,
}: PlanJob | ReviewJob): Promise<{ kept: FileDiff[]; unread: Map<string, Unread>; files: FileReading[] }> {
  const triaged = await triage(change.files, settings, source);
  const unread = new Map([...triaged.unread].filter(([, { reason }]) => WITHHELD.includes(reason)));
  return {
    kept: change.files.filter(({ path }) => !unread.has(path)),
    unread,
    files: change.files.map(({ path }) => ({ path, unread: unread.get(path) })),
  };
}

function promptFor({ change }: PlanJob | ReviewJob, files: FileDiff[], model: ModelProfile): string {
  const diff = files.map(unifiedDiff).join("");
  const prompt = joinSections([intentSection(change, MAX_INTENT_BYTES), section("The diff", "diff", diff)]);
  const bytes = byteLength(BASELINE_SYSTEM + prompt);
  if (bytes <= promptRoomBytes(model, fitOutput(model, OUTPUT_TOKENS))) return prompt;
  throw new ReticleError("too-large", `The diff has ${plural(modelTokens(bytes), "token")}, too many for ${model.id}.`);
}

function unifiedDiff({ path, oldPath = path, status, hunks }: FileDiff): string {
  const from = status === "added" ? "/dev/null" : showPath(`a/${oldPath}`);
  const to = status === "deleted" ? "/dev/null" : showPath(`b/${path}`);
  return `--- ${from}\n+++ ${to}\n${hunks.map(unifiedHunk).join("")}`;
}

function unifiedHunk({ oldStart, oldCount, newStart, newCount, heading, body }: Hunk): string {
  const range = (start: number, count: number): string => `${count === 0 ? start - 1 : start},${count}`;
  return `${`@@ -${range(oldStart, oldCount)} +${range(newStart, newCount)} @@ ${heading.trim()}`.trimEnd()}\n${body}`;
}

/** A comment goes where its quote is, or else where it claims to be: the baseline should not lose for miscounting. */
async function placeCandidates(reply: FinderReply, safe: SafeJob): Promise<Pick<Attempt, "findings" | "dropped">> {
  const codebase = createCodebase(safe.source, safe.wholeDiff);
  try {
    const located = await locate(reply.candidates, { codebase, files: safe.wholeDiff, isExcluded: () => false });
    const asClaimed = located.dropped.map(({ reason: _reason, detail: _detail, ...remark }) => remark as Finding);
    const findings = [...located.claims.map(({ finding }) => finding), ...asClaimed].toSorted(byImportance);
    return { findings, dropped: reply.malformed };
  } finally {
    codebase.close();
  }
}
