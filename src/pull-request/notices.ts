import { clip } from "../core/text.ts";
import { addCost } from "../core/usage.ts";
import { hasGate } from "../findings/policy.ts";
import type { Forge, PullRequest } from "../ports/forge.ts";
import { inertPhrase } from "../report/inert.ts";
import type { PullRequestContext } from "./job.ts";
import { decodeSummary, encodeCheckpoint, withSpending } from "./marker.ts";
import { isSummary, type PullRequestState } from "./state.ts";
import type { Spending } from "./stored-format.ts";
import { SUMMARY_HEADING, withTotalCost } from "./summary.ts";
import { retryWrite } from "./write.ts";

// What a pull request shows of a run that has no result, or none yet. The summary's state stays as it is.

/** Every summary leaves this much room. Escaping can make a message five times as long. */
export const FAILURE_NOTICE_LENGTH = 3000;
const MAX_MESSAGE_LENGTH = 500;
const MAX_PAID_RUNS = 5;

const NOTICE_END = "<!-- reticle:end-of-failure -->";
const NOT_REVIEWED = "> No review has finished yet. `/reticle review` starts one.";

/** What one run has spent. Its id keeps it from being counted twice. */
export interface Bill {
  runId: string;
  costUsd: number | null;
}

export function addBill(before: Spending | undefined, { runId, costUsd }: Bill): Spending {
  const { costUsd: soFar, paidRuns = [], countsAllRuns } = before ?? { costUsd: 0, countsAllRuns: true };
  if (costUsd === 0 || soFar === null || paidRuns.includes(runId)) return { costUsd: soFar, paidRuns, countsAllRuns };
  return { costUsd: addCost(soFar, costUsd), paidRuns: [...paidRuns, runId].slice(-MAX_PAID_RUNS), countsAllRuns };
}

/** Sets the status pending, and takes the first place on the page for the summary. A review can do without either. */
export async function showStart(
  { forge, pullRequest, settings }: PullRequestContext,
  state: PullRequestState,
): Promise<void> {
  const { head, url } = pullRequest;
  if (state.summaries.length === 0) await forge.createComment(withNotice(encodeCheckpoint(undefined), reviewing(head)));
  await forge.setStatus(head, { state: "pending", gated: hasGate(settings), description: "Reviewing.", url });
}

function reviewing(head: string): string {
  return `> Reviewing ${head.slice(0, 7)}. The result will appear here.`;
}

/** Takes back what `showStart` showed, where a description says why, and records the bill. Never rejects. */
export async function showUnfinished(
  { forge, pullRequest: { head, url }, settings }: PullRequestContext,
  bill: Bill,
  description: string | undefined,
): Promise<void> {
  if (description)
    await retryWrite(() => forge.setStatus(head, { state: "error", gated: hasGate(settings), description, url }));
  if (!description && bill.costUsd === 0) return;
  await amendSummary(forge, (body) => {
    const before = decodeSummary(body).spending;
    const after = addBill(before, bill);
    const ended = description ? body.replace(reviewing(head), NOT_REVIEWED) : body;
    if (after.costUsd === (before ? before.costUsd : 0)) return ended;
    const shown = ended.includes(SUMMARY_HEADING) ? ended : withNotice(ended, NOT_REVIEWED);
    return withTotalCost(withSpending(shown, after), after.costUsd);
  });
}

/**
 * Says that a review failed: an error status, and a notice atop the summary. The next review that ends removes both.
 * Resolves to whether either could be written, and never rejects.
 */
export async function showFailure(
  forge: Forge,
  pullRequest: PullRequest,
  message: string,
  gated?: boolean,
): Promise<boolean> {
  const { head, url } = pullRequest;
  const description = `The review failed: ${message}`;
  const status = await retryWrite(() => forge.setStatus(head, { state: "error", gated, description, url }));
  const notice = `> **The review of ${head.slice(0, 7)} failed.** ${inertPhrase(clip(message, MAX_MESSAGE_LENGTH))}`;
  return (await amendSummary(forge, (body) => withNotice(body, notice))) || status.outcome === "done";
}

async function amendSummary(forge: Forge, amend: (body: string) => string): Promise<boolean> {
  const history = await forge.readHistory().catch(() => undefined);
  if (!history) return false;
  const [summary, ...doubles] = history.comments.filter(isSummary);
  // Our edit would make another's pass for our own words.
  const before = summary && !summary.tampered ? summary.body : encodeCheckpoint(undefined);
  const body = amend(before);
  for (const { id, body: text } of doubles) if (!decodeSummary(text).checkpoint) await forge.deleteComment(id);
  if (body === before) return true;
  const write = await (summary ? retryWrite(() => forge.editComment(summary.id, body)) : forge.createComment(body));
  return write.outcome === "done";
}

function withNotice(body: string, notice: string): string {
  const [markers = ""] = /^(?:<!-- reticle:.*(?:\r?\n|$))*/.exec(body) ?? [];
  const earlier = (body.slice(markers.length).split(NOTICE_END).at(-1) ?? "").replace(SUMMARY_HEADING, "").trim();
  const caption = earlier === "" ? [] : ["#### The last review that finished"];
  return [markers.trim(), SUMMARY_HEADING, notice, ...caption, NOTICE_END, earlier].join("\n\n").trimEnd();
}
