import type { CommitStatus, Thread } from "../ports/forge.ts";
import type { Review } from "../core/report.ts";
import { addCost } from "../core/usage.ts";
import { allFindings, countFindings, describeStatus } from "../report/wording.ts";
import { standingOf } from "./admit.ts";
import { hashOfLearned, type Assessment } from "./assessment.ts";
import { FAILURE_NOTICE_ROOM } from "./failure.ts";
import { fitCheckpoint } from "./fit-checkpoint.ts";
import { linksOf, provenComment } from "./inline-comment.ts";
import type { PullRequestContext } from "./job.ts";
import type { Entry, PullRequestState } from "./state.ts";
import { isBehind, overviewOf } from "./overview.ts";
import type { Checkpoint, Tracked } from "./stored-format.ts";
import { renderSummary } from "./summary.ts";
import { readMark, withMark } from "./thread-mark.ts";

/** The part of the summary that hidden state may take. */
const STATE_SHARE = 0.45;
const MAX_STATE_LENGTH = 60_000;

/** What the pull request should show, once the inline comments are there. */
export interface Publication {
  review: Review;
  edits: { thread: Thread; body: string }[];
  resolutions: Thread[];
  summary: string;
  /** Undefined when this head has not been reviewed. */
  status: CommitStatus | undefined;
}

export function planPublication(
  subject: PullRequestContext,
  assessment: Assessment,
  entries: Entry[],
  ledger: PullRequestState,
): Publication {
  const review = overviewOf(subject, assessment, entries);
  const checkpoint = nextCheckpoint(assessment, entries, ledger.checkpoint);
  // Only once: someone who reopens the thread has the last word.
  const newlyFixed = entries.filter(
    ({ status, finding }) => status === "fixed" && !ledger.checkpoint?.fixed.includes(finding.id),
  );
  return {
    review,
    edits: entries.flatMap((entry) => editOf(subject, entry, ledger, checkpoint.head)),
    resolutions: newlyFixed.flatMap(({ thread }) => (thread && !thread.resolved ? [thread] : [])),
    summary: summaryOf(subject, { review, checkpoint, entries, newerMarker: ledger.newerMarker }),
    status: isBehind(subject, assessment) ? undefined : statusOf(review, subject.pullRequest.url),
  };
}

function nextCheckpoint({ position, work }: Assessment, entries: Entry[], latest: Checkpoint | undefined): Checkpoint {
  const fixedIds = entries.filter(({ status }) => status === "fixed").map(({ finding }) => finding.id);
  const tracked = ({ finding, head, provenAt, doubtful, status, comment }: Entry): Tracked => ({
    finding,
    head,
    provenAt,
    doubtful,
    status,
    comment,
  });
  return {
    ...position,
    findings: entries.filter(({ status }) => status !== "fixed").map(tracked),
    fixed: [...new Set([...(latest?.fixed ?? []), ...fixedIds])],
    costUsd: addCost(latest ? latest.costUsd : 0, work.usage.costUsd),
  };
}

function editOf(
  subject: PullRequestContext,
  entry: Entry,
  ledger: PullRequestState,
  head: string,
): Publication["edits"] {
  const { thread, status, dismissedElsewhere, refuted } = entry;
  // Our edit would make another's pass for our own words.
  if (!thread || thread.opening.tampered || readMark(thread.opening.body)) return [];
  const { body } = thread.opening;
  if (refuted) return [{ thread, body: withMark(body, "fixed", "**Withdrawn:** verification did not bear it out.") }];
  if (status === "fixed") return [{ thread, body: withMark(body, "fixed", `✅ **Fixed** as of ${head.slice(0, 7)}.`) }];
  if (dismissedElsewhere) return [{ thread, body: withMark(body, "dismissed", "**Dismissed.**") }];
  const proven = provenComment(subject, entry, ledger);
  return proven === undefined ? [] : [{ thread, body: proven }];
}

function summaryOf(
  subject: PullRequestContext,
  parts: { review: Review; checkpoint: Checkpoint; entries: Entry[]; newerMarker: string | undefined },
): string {
  const { review, checkpoint, entries, newerMarker } = parts;
  const { head, reading, fixed, learned, costUsd } = checkpoint;
  const kept = newerMarker === undefined ? "" : `${newerMarker}\n`;
  const room = subject.forge.dialect.maxBodyLength - FAILURE_NOTICE_ROOM - kept.length;
  const markers = `${kept}${fitCheckpoint(checkpoint, Math.min(room * STATE_SHARE, MAX_STATE_LENGTH))}\n\n`;

  const suppressed = review.dropped.filter(({ reason }) => reason === "learned").map(hashOfLearned);
  const counts = {
    fixed: fixed.length,
    dismissed: entries.filter(({ status }) => status === "dismissed").length,
    learned: new Set([...learned, ...suppressed]).size,
  };
  const standing = standingOf(entries, subject);
  const facts = { review, head, reading, standing, counts, totalCostUsd: costUsd, linkTo: linksOf(subject, head) };
  return markers + renderSummary(facts, room + kept.length - markers.length);
}

function statusOf(review: Review, url: string): CommitStatus {
  const findings = allFindings(review);
  const { failures, exitCode } = review.gate;
  const result = findings.length > 0 ? countFindings(findings) : undefined;
  const description = [describeStatus(review), ...(failures.length > 0 ? failures : [result])]
    .filter(Boolean)
    .join(" ");
  const state = ({ 0: "success", 1: "failure", 3: "error" } as const)[exitCode];
  return { state, description: description || "No findings.", url };
}
