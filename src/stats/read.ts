import { plural } from "../core/text.ts";
import type { Warning } from "../core/warning.ts";
import type { OnProgress } from "../core/report.ts";
import type { ForgeRepository, History, ListedPullRequest } from "../ports/forge.ts";
import { rememberPermissions, type CanWrite } from "../pull-request/dismissals.ts";
import { STANDS_TAG } from "../pull-request/publication.ts";
import { unbelievedWarnings } from "../pull-request/reviewers.ts";
import { readState } from "../pull-request/state.ts";
import { DEFAULT_SETTINGS } from "../settings/settings.ts";
import type { PostedFinding, ReviewedPullRequest } from "./count.ts";

/** Without a date, a large repository would use up an hour's requests. */
const MAX_WITHOUT_DATE = 1000;

interface PullRequestRecord extends ReviewedPullRequest {
  isOld: boolean;
}

/** The pull requests that were first reviewed at or after `since`, and what their records cannot tell. */
export async function readReviewed(
  forge: ForgeRepository,
  since: Date | undefined,
  onProgress: OnProgress,
): Promise<{ pullRequests: ReviewedPullRequest[]; warnings: Warning[] }> {
  const isTooEarly = (time: string): boolean => since !== undefined && new Date(time) < since;
  const listed: ListedPullRequest[] = [];
  let isCut = false;
  for await (const pullRequest of forge.listPullRequests("all")) {
    isCut = !since && listed.length === MAX_WITHOUT_DATE;
    if (isCut || isTooEarly(pullRequest.updatedAt)) break;
    onProgress({ kind: "pull-requests", listed: listed.push(pullRequest), read: undefined });
  }

  const unknownWriters = new Set<string>();
  const askForge = rememberPermissions(forge);
  const canWrite: CanWrite = (login) => askForge(login).catch(() => (unknownWriters.add(login), false));
  const records: PullRequestRecord[] = [];
  const histories: History[] = [];
  for await (const { pullRequest, history } of forge.readHistories(listed)) {
    const record = await recordOf(pullRequest, history, canWrite);
    if (record && !isTooEarly(record.reviewedAt)) records.push(record);
    onProgress({ kind: "pull-requests", listed: listed.length, read: histories.push(history) });
  }

  const old = records.filter(({ isOld }) => isOld).length;
  const unpriced = records.filter(({ costUsd }) => costUsd === null).length;
  const names = (logins: Set<string>): string => [...logins].sort().slice(0, 5).join(", ");
  const messages = {
    cut:
      isCut && `Only the latest ${plural(MAX_WITHOUT_DATE, "pull request")} were read. Use --since to go further back.`,
    "cost-unknown":
      unpriced > 0 &&
      `The cost leaves out ${plural(unpriced, "pull request")} with an unpriced model, or without a readable summary.`,
    "older-records":
      old > 0 &&
      `Release 0.1 wrote the records of ${plural(old, "pull request")}. They lack the cost of overtaken and failed runs, and count a withdrawn finding as fixed.`,
    "permission-unknown":
      unknownWriters.size > 0 &&
      `The forge would not say whether ${names(unknownWriters)} may write, so only dismissals that a review recorded count.`,
  };
  const warnings = Object.entries(messages).flatMap(([code, message]) => (message ? { code, message } : []));
  return { pullRequests: records, warnings: [...unbelievedWarnings(histories), ...warnings] };
}

async function recordOf(
  pullRequest: ListedPullRequest,
  history: History,
  canWrite: CanWrite,
): Promise<PullRequestRecord | undefined> {
  // The gate of that time is not on record. Under any gate, a dismissal with a reason counts.
  const settings = { ...DEFAULT_SETTINGS, failOnSeverity: "none" as const };
  const forge = { readHistory: () => Promise.resolve(history) };
  const { checkpoint, spending, memory, summaries, threads } = await readState({ forge, canWrite, settings });
  if (!spending && threads.size === 0) return undefined;

  const findings = memory.findings
    .filter(({ placement }) => placement === "posted")
    .map(({ finding, closure }): PostedFinding => {
      const stored = checkpoint?.findings.find((each) => each.finding.id === finding.id);
      const replies = threads.get(finding.id)?.thread.replies ?? [];
      const wasRefused = closure?.status === "dismissed" && closure.reason === "" && replies.some(saysItStands);
      // A review saw reactions and resolved threads, which a reading of many pull requests may lack.
      return { ...finding, status: (wasRefused ? undefined : closure?.status) ?? stored?.status ?? "open" };
    });
  const times = [...summaries, ...[...threads.values()].map(({ thread }) => thread.opening)].map(
    (each) => each.createdAt,
  );
  return {
    reviewedAt: times.sort()[0] || pullRequest.createdAt,
    merged: pullRequest.state === "merged",
    costUsd: spending?.costUsd ?? null,
    findings,
    isOld: spending !== undefined && !spending.countsAllRuns,
  };
}

function saysItStands({ ours, body }: History["comments"][number]): boolean {
  return ours && body.startsWith(STANDS_TAG);
}
