import type { Review } from "../core/report.ts";
import { admit } from "./admit.ts";
import type { Assessment } from "./assessment.ts";
import { planComments } from "./inline-comment.ts";
import type { Subject } from "./job.ts";
import { readLedger, type Entry, type Ledger } from "./ledger.ts";
import { mergeEntries } from "./merge.ts";
import { isBehind } from "./overview.ts";
import { postComments } from "./post-comments.ts";
import { planPublication, type Publication } from "./publication.ts";
import { asksForReview } from "./trigger.ts";
import { insist, MAX_ATTEMPTS, setStatus, WriteFailed } from "./write.ts";

/**
 * Makes the forge show an assessment; "superseded" if the pull request has moved on. Forges have no compare-and-swap,
 * so each step starts from a fresh reading. Comments go first and state last: a run that dies is simply done again.
 */
export async function reconcile(subject: Subject, assessment: Assessment): Promise<Review | "superseded"> {
  const { forge, pullRequest, trigger } = subject;
  let ledger = await look(subject);
  if (await hasMovedOn(subject)) return "superseded";

  const { entries, admitted } = admit(mergeEntries(assessment.entries, ledger), pullRequest.head, subject);
  const mayComment = asksForReview(trigger) || (pullRequest.state === "open" && !isBehind(subject, assessment));
  const planned = mayComment ? planComments(subject, admitted, ledger) : [];
  const { outcomes, failure } = await postComments(forge, pullRequest.head, planned);
  if (failure?.forbidden) throw failure;

  const seenHead = ledger.checkpoint?.head;
  if (planned.length > 0) ledger = await look(subject);
  const settled = entries.map((entry): Entry => ({
    ...entry,
    comment: outcomes.get(entry.finding.id) ?? entry.comment,
  }));
  const publication = await writeSummary(subject, { assessment, entries: settled, ledger, seenHead });
  if (publication === "superseded") return publication;
  if (failure) throw failure;

  const status = publication.status && (await setStatus(forge, pullRequest.head, publication.status));
  // A token may well be without the right to set statuses. But an old status must not stay by accident.
  if (status?.outcome === "unknown") throw new WriteFailed("The commit status", status);
  return publication.review;
}

interface Draft {
  assessment: Assessment;
  entries: Entry[];
  ledger: Ledger;
  /** The checkpoint's head when we last made sure of the pull request's. */
  seenHead: string | undefined;
}

async function writeSummary(subject: Subject, draft: Draft): Promise<Publication | "superseded"> {
  const { forge, pullRequest } = subject;
  let { ledger } = draft;
  let sent: Publication | undefined;

  for (let attempt = 1; ; attempt++) {
    await removeDoubles(subject, ledger);
    const [summary] = ledger.summaries;
    if (sent && summary && isSameText(summary.body, sent.summary)) return sent;
    const isAnothersState = ![draft.seenHead, pullRequest.head].includes(ledger.checkpoint?.head);
    if (isAnothersState && (await hasMovedOn(subject))) return "superseded";

    const publication = planPublication(subject, draft.assessment, mergeEntries(draft.entries, ledger), ledger);
    if (attempt === 1) await closeThreads(subject, publication);
    if (summary && !summary.tampered && isSameText(summary.body, publication.summary)) return publication;

    const write = await (summary
      ? forge.editComment(summary.id, publication.summary)
      : forge.createComment(publication.summary));
    // Another run may have created a summary at the same moment, so a new one is always read back.
    if (write.outcome === "done" && (summary || attempt > MAX_ATTEMPTS)) return publication;
    const isFinal = write.outcome === "rejected" && write.reason !== "gone";
    if (write.outcome !== "done" && (isFinal || attempt > MAX_ATTEMPTS)) throw new WriteFailed("The summary", write);
    sent = publication;
    ledger = await look(subject);
  }
}

async function look({ forge, canWrite }: Subject): Promise<Ledger> {
  return readLedger(await forge.readHistory(), canWrite);
}

async function hasMovedOn({ forge, pullRequest }: Subject): Promise<boolean> {
  const { head, baseBranch } = await forge.readPullRequest();
  return head !== pullRequest.head || baseBranch !== pullRequest.baseBranch;
}

// The writes below may fail: the checkpoint has the truth, and the next run tries again.

async function removeDoubles({ forge }: Subject, { doubles, summaries }: Ledger): Promise<void> {
  for (const thread of doubles) if (thread.replies.length === 0) await insist(() => forge.deleteThread(thread));
  for (const { id } of summaries.slice(1)) await insist(() => forge.deleteComment(id));
}

async function closeThreads({ forge }: Subject, { marks, resolutions }: Publication): Promise<void> {
  for (const { thread, body } of marks) await insist(() => forge.editThread(thread, body));
  for (const thread of resolutions) {
    const write = await insist(() => forge.resolveThread(thread));
    if (write.outcome === "rejected" && write.reason === "forbidden") return;
  }
}

/** Forges trim what they store, and some change its line endings. */
function isSameText(a: string, b: string): boolean {
  const normal = (text: string): string => text.replaceAll("\r\n", "\n").trim();
  return normal(a) === normal(b);
}
