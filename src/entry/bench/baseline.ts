import * as z from "zod";
import { resolvePath } from "../../code/context/citations.ts";
import type { Codebase } from "../../code/context/codebase.ts";
import { locateQuote } from "../../code/diff/locate.ts";
import { showPath } from "../../code/diff/render.ts";
import type { Change, FileDiff, Hunk } from "../../core/change.ts";
import { ReticleError } from "../../core/error.ts";
import { joinSections, section } from "../../core/fence.ts";
import { SEVERITIES } from "../../core/finding.ts";
import type { Usage } from "../../core/report.ts";
import { plural } from "../../core/text.ts";
import { byteLength, modelTokens, DEFAULT_WINDOW_TOKENS } from "../../core/tokens.ts";
import { NO_USAGE } from "../../core/usage.ts";
import type { ModelProfile, Models, ReplyFormat } from "../../ports/model.ts";
import type { Source } from "../../ports/source.ts";
import { filledText, lineNumber, lookups, toJsonSchema, word } from "../../review/prompt/reply-format.ts";
import { finderRole } from "../../settings/settings.ts";
import type { Arm } from "./arms.ts";
import { converse, HOW_TO_LOOK_UP, maskChange, promptBytesOf, type Conversation } from "./lookups.ts";
import { emptyReview, type ArmReview, type FileCoverage, type Remark } from "./results.ts";

const PLAIN = `Review this diff and report the bugs in it. For each, give the path, the line numbers in the new file, \
and those lines as the quote. Answer with one JSON object: {"summary": string, "findings": [...]}.`;

const WITH_LOOKUPS = `${PLAIN}

${HOW_TO_LOOK_UP} Read whatever you need to find the bugs and to be sure of them: the rest of the changed files, \
callers, tests, documents, and guidelines such as AGENTS.md. While you are still looking, keep notes in \`summary\`, \
which you will be shown again. Only the findings of your final answer count.`;

const LOOKUP_ROUNDS = 8;
/** For the estimate only. */
const TYPICAL = { outputTokens: 2500, callsWithLookups: 3, roundBytes: 30_000, contextWindow: DEFAULT_WINDOW_TOKENS };

const Comment = z.object({
  path: filledText,
  startLine: lineNumber,
  endLine: lineNumber,
  quote: z.string().catch(""),
  title: filledText,
  message: z.string().catch(""),
  severity: word(SEVERITIES).catch("medium"),
});
const Answer = z.object({ summary: z.string().catch(""), findings: z.array(Comment), lookups });

interface Job {
  change: Change;
  source: Source;
  signal?: AbortSignal;
}

type Prepared = Omit<Conversation<never>, "model" | "format"> & { files: FileCoverage[]; bytes: number };

/** What anyone can do without reticle: the whole diff in one prompt, and every answer taken at its word. */
export async function reviewBaseline(arm: Arm, job: Job, models: Models): Promise<ArmReview> {
  const role = finderRole(arm.settings);
  const { files, ...prepared } = await prepare(arm, job, models.profiles[role]);
  if (prepared.codebase.files.length === 0) return { ...emptyReview("complete"), files };

  const format = (isLast: boolean): ReplyFormat<z.infer<typeof Answer>> => ({
    name: "find",
    jsonSchema: toJsonSchema(isLast ? Answer.omit({ lookups: true }) : Answer),
    read: (json) => Answer.safeParse(json).data,
  });
  const reply = await converse({ ...prepared, model: models[role], format, signal: job.signal });
  if (!reply.ok) {
    const failed = files.map(({ path, unread = { outcome: "failed", reason: "model-error" } }) => ({ path, unread }));
    const warning = { code: reply.cause, message: reply.message };
    return { ...emptyReview("incomplete", warning, ...models.warnings()), files: failed };
  }
  const worstFirst = SEVERITIES.flatMap((level) => reply.value.findings.filter(({ severity }) => severity === level));
  const findings = await Promise.all(worstFirst.map((comment) => place(comment, prepared.codebase)));
  return { ...emptyReview("complete", ...models.warnings()), files, findings };
}

export async function planBaseline(arm: Arm, job: Job): Promise<{ files: FileCoverage[]; usage: Usage }> {
  const { contextWindow = TYPICAL.contextWindow } = arm.settings;
  const unknown = { id: "the model", contextWindow, maxOutputTokens: Infinity, price: undefined, small: false };
  const profile = arm.profiles?.[finderRole(arm.settings)] ?? unknown;
  const { files, codebase, bytes, rounds } = await prepare(arm, job, profile);
  if (codebase.files.length === 0) return { files, usage: NO_USAGE };

  const calls = rounds > 0 ? TYPICAL.callsWithLookups : 1;
  const inputTokens = calls * modelTokens(bytes + (TYPICAL.roundBytes * (calls - 1)) / 2);
  const tokens = { inputTokens, outputTokens: calls * TYPICAL.outputTokens };
  return { files, usage: { ...NO_USAGE, ...tokens, costUsd: profile.price?.costUsd(tokens) ?? null } };
}

async function prepare({ approach, settings }: Arm, { change, source }: Job, profile: ModelProfile): Promise<Prepared> {
  const { messages, codebase, withheld } = await maskChange(change, source, settings);
  const [system, rounds] = approach === "baseline" ? [PLAIN, 0] : [WITH_LOOKUPS, LOOKUP_ROUNDS];
  const prompt = joinSections([messages, section("The diff", "diff", codebase.files.map(unifiedDiff).join(""))]);
  const bytes = byteLength(system + prompt);
  if (bytes > promptBytesOf(profile)) {
    const size = plural(modelTokens(bytes), "token");
    throw new ReticleError("too-large", `The diff has ${size}, too many for ${profile.id}.`);
  }
  const files = change.files.map(({ path }) => ({ path, unread: withheld.get(path) }));
  return { files, codebase, profile, system, prompt, bytes, rounds };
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
async function place({ quote, ...comment }: z.infer<typeof Comment>, codebase: Codebase): Promise<Remark> {
  const { path, file } = await resolvePath(comment.path, codebase.files, codebase);
  const claimed = { startLine: comment.startLine || undefined, endLine: comment.endLine || undefined };
  const claim = { ...claimed, side: "RIGHT" as const, quote };
  const located = await locateQuote(claim, { file, read: (side) => codebase.read(path, side) });
  const { side, startLine, endLine } = located.found ? located : claim;
  return { origin: "model", ...comment, path, side, startLine, endLine };
}
