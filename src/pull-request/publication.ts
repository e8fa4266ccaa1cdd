import type { Review } from "../core/report.ts";
import { clip } from "../core/text.ts";
import { isOpen, isOver, type Tracked } from "../findings/memory.ts";
import { failsGate, hasGate } from "../findings/policy.ts";
import { statusOf } from "../findings/select.ts";
import type { CommitStatus, Thread } from "../ports/forge.ts";
import { inertPhrase, inlineCode } from "../report/inert.ts";
import { allFindings, countFindings, describeStatus } from "../report/wording.ts";
import { hashCandidate } from "../review/remember.ts";
import { toCheckpoint } from "./checkpoint.ts";
import { isBehind, reportOf, type Draft } from "./draft.ts";
import { fitCheckpoint } from "./fit-checkpoint.ts";
import { linksOf, rewrittenComment } from "./inline-comment.ts";
import type { PullRequestContext } from "./job.ts";
import { hasLastingMark, readMark, withMark, withoutMark } from "./marker.ts";
import { addBill, FAILURE_NOTICE_LENGTH } from "./notices.ts";
import type { Checkpoint } from "./stored-format.ts";
import { renderSummary } from "./summary.ts";

/** The part of the summary that hidden state may take. */
const STATE_SHARE = 0.45;
const MAX_STATE_LENGTH = 60_000;
const MAX_NOTE_PART_LENGTH = 200;
export const STANDS_TAG = "<!-- reticle:stands -->";

interface ThreadText {
  thread: Thread;
  body: string;
}

/** What the pull request should show, once the inline comments are there. */
export interface Publication {
  review: Review;
  edits: ThreadText[];
  replies: ThreadText[];
  resolutions: Thread[];
  summary: string;
  /** Undefined when this head has not been reviewed. */
  status: CommitStatus | undefined;
}

export function planPublication(context: PullRequestContext, draft: Draft, refused: Set<string>): Publication {
  const { memory, state, work, of } = draft;
  const review = reportOf(context, draft);
  const last = memory.lastReview;
  if (!last) throw new Error("Nothing was reviewed, so there is nothing to publish.");
  const checkpoint = toCheckpoint(memory, last, {
    baseBranch: of.baseBranch,
    draft: of.draft,
    status: last.pending.some(({ unread }) => !unread) ? "incomplete" : statusOf(review.files, context.settings),
    spending: addBill(state.spending, { runId: draft.runId, costUsd: work.usage.costUsd }),
    refused,
    excused: state.excused,
  });

  const threaded = memory.findings.flatMap((tracked) => {
    const thread = state.threads.get(tracked.finding.id)?.thread;
    return thread ? { tracked, thread } : [];
  });
  const texts = (write: typeof editOf): ThreadText[] =>
    threaded.flatMap(({ tracked, thread }) => {
      const body = write(tracked, thread, context, draft);
      return body === undefined ? [] : { thread, body };
    });
  // Only once: someone who reopens the thread has the last word.
  const newlyOver = threaded.filter(
    ({ tracked }) => isOver(tracked) && !state.checkpoint?.fixed.includes(tracked.finding.id),
  );
  return {
    review,
    edits: texts(editOf),
    replies: texts(replyOf),
    resolutions: newlyOver.map(({ thread }) => thread).filter(({ resolved }) => !resolved),
    summary: summaryOf(context, draft, review, checkpoint),
    status: isBehind(context, draft) ? undefined : commitStatusOf(review, context),
  };
}

function editOf(tracked: Tracked, { opening }: Thread, context: PullRequestContext, draft: Draft): string | undefined {
  // Our edit would make another's pass for our own words.
  if (opening.tampered || hasLastingMark(opening)) return undefined;
  const { closure, finding } = tracked;
  const { body } = opening;
  if (!closure) return rewrittenComment(context, tracked, draft.state) ?? (readMark(opening) && withoutMark(body));

  const phrase = (text: string): string => inertPhrase(clip(text, MAX_NOTE_PART_LENGTH));
  const { status, by, reason } = closure;
  const why = reason === "" ? "." : `: ${phrase(reason)}`;
  const note = {
    fixed: `✅ **Fixed** as of ${draft.of.head.slice(0, 7)}.`,
    refuted:
      by === "reticle" ? `**Withdrawn:** ${phrase(reason)}` : `**Withdrawn** after an objection by ${phrase(by)}${why}`,
    dismissed: `**Dismissed** by ${phrase(by)}${why}`,
  }[status];
  const dismissal = draft.state.dismissalAttempts.get(finding.id)?.elsewhere ? "dismissed" : "closed";
  const marked = withMark(
    body,
    status === "dismissed" ? dismissal : "fixed",
    `~~${phrase(finding.title)}~~<br>${note}`,
  );
  return marked === body.replaceAll("\r\n", "\n").trim() ? undefined : marked;
}

/** A finding that fails the gate outlives a reaction or a resolved thread, and its thread says so once. */
function replyOf(tracked: Tracked, thread: Thread, context: PullRequestContext, draft: Draft): string | undefined {
  const { finding, needsRecheck, provenAt } = tracked;
  const isRechecked = !needsRecheck && (provenAt === context.pullRequest.head || finding.origin === "check");
  const way = draft.state.dismissalAttempts.get(finding.id)?.way ?? (thread.resolved ? "resolution" : undefined);
  if (!isOpen(tracked) || !way || (way === "resolution" && !isRechecked) || isBehind(context, draft)) return undefined;
  if (!failsGate(finding, context.settings)) return undefined;
  if (thread.replies.some(({ ours, body }) => ours && body.startsWith(STANDS_TAG))) return undefined;
  return (
    `${STANDS_TAG}\nThis finding ${way === "resolution" ? "is still in the code" : "still stands"} and fails the gate. ` +
    `Fix it, or dismiss it with a reason: ${inlineCode("/reticle dismiss REASON")}.`
  );
}

function summaryOf(context: PullRequestContext, draft: Draft, review: Review, checkpoint: Checkpoint): string {
  const { newerMarker, threads } = draft.state;
  const kept = newerMarker === undefined ? "" : `${newerMarker}\n`;
  const maxLength = context.forge.dialect.maxBodyLength - FAILURE_NOTICE_LENGTH;
  const marker = fitCheckpoint(checkpoint, Math.min((maxLength - kept.length) * STATE_SHARE, MAX_STATE_LENGTH));
  const markers = `${kept}${marker}\n\n`;

  const hidden = review.dropped.filter(({ reason }) => reason === "learned").map(hashCandidate);
  const facts = {
    review,
    checkpoint,
    suppressed: new Set([...checkpoint.learned, ...hidden]).size,
    threadUrl: (id: string) => threads.get(id)?.thread.opening.url,
    linkTo: linksOf(context, checkpoint.head),
  };
  return markers + renderSummary(facts, maxLength - markers.length);
}

function commitStatusOf(review: Review, { pullRequest, settings }: PullRequestContext): CommitStatus {
  const findings = allFindings(review);
  const { failures, exitCode } = review.gate;
  const result = findings.length > 0 ? countFindings(findings) : undefined;
  const description = [describeStatus(review), ...(failures.length > 0 ? failures : [result])]
    .filter(Boolean)
    .join(" ");
  const state = ({ 0: "success", 1: "failure", 3: "error", 4: "error" } as const)[exitCode];
  const gated = hasGate(settings);
  return { state, gated, description: description || "No findings.", url: pullRequest.url };
}
