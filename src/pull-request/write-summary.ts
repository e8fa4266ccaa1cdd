import type { Assessment } from "./assessment.ts";
import type { PullRequestContext } from "./job.ts";
import type { Entry, PullRequestState } from "./state.ts";
import { hasMovedOn, look } from "./look.ts";
import { mergeEntries } from "./merge.ts";
import { planPublication, type Publication } from "./publication.ts";
import { insist, MAX_ATTEMPTS, WriteFailed } from "./write.ts";

export interface Draft {
  assessment: Assessment;
  entries: Entry[];
  /** The checkpoint's head when we last made sure of the pull request's. */
  seenHead: string | undefined;
}

/** Brings the threads up to date, writes the one summary, and removes what overlapping runs left twice. */
export async function writeSummary(
  subject: PullRequestContext,
  draft: Draft,
  first: PullRequestState,
): Promise<Publication | "superseded"> {
  const { forge, pullRequest } = subject;
  let ledger = first;
  let sent: { publication: Publication; over: PullRequestState["checkpoint"] } | undefined;
  const finish = async <Result>(result: Result): Promise<Result> => {
    await removeDoubles(subject, ledger);
    return result;
  };

  for (let attempt = 1; ; attempt++) {
    const [summary] = ledger.summaries;
    const landed = summary && sent && isSameText(summary.body, sent.publication.summary) ? sent : undefined;
    if (landed && !hasNews(ledger, draft) && !lacksWarning(landed.publication, subject))
      return finish(landed.publication);
    const isAnothersState = ![draft.seenHead, pullRequest.head, undefined].includes(ledger.checkpoint?.head);
    if (isAnothersState && (await hasMovedOn(subject))) return finish("superseded");

    // Building on our own checkpoint would count this run's cost twice.
    const over = landed ? landed.over : ledger.checkpoint;
    const entries = mergeEntries(draft.entries, ledger);
    const publication = planPublication(subject, draft.assessment, entries, { ...ledger, checkpoint: over });
    const body = publication.summary;
    if (attempt === 1) await updateThreads(subject, publication);
    if (summary && !summary.tampered && isSameText(summary.body, body)) return finish(publication);

    const write = await (summary ? forge.editComment(summary.id, body) : forge.createComment(body));
    const isLast = attempt > MAX_ATTEMPTS;
    // Another run may have created a summary at the same moment, so a new one is read back.
    if (write.outcome === "done" && (summary || isLast)) return finish(publication);
    const isRefused = write.outcome === "rejected" && write.reason !== "gone";
    if (write.outcome !== "done" && (isRefused || isLast)) throw new WriteFailed("The summary", write);
    sent = { publication, over };
    ledger = await look(subject);
  }
}

function hasNews(ledger: PullRequestState, { entries }: Draft): boolean {
  const known = new Set(entries.map(({ finding }) => finding.id));
  return ledger.entries.some(({ finding }) => !known.has(finding.id));
}

/** Writing the summary may itself show that a guess was wrong. */
function lacksWarning({ review }: Publication, { forge }: PullRequestContext): boolean {
  return (forge.warnings?.() ?? []).some(({ code }) => !review.warnings.some((shown) => shown.code === code));
}

/** Forges trim what they store, and some change its line endings. */
function isSameText(a: string, b: string): boolean {
  const normal = (text: string): string => text.replaceAll("\r\n", "\n").trim();
  return normal(a) === normal(b);
}

// The writes below may fail: the checkpoint has the truth, and the next run tries again.

async function updateThreads({ forge }: PullRequestContext, { edits, resolutions }: Publication): Promise<void> {
  for (const { thread, body } of edits) await insist(() => forge.editThread(thread, body));
  for (const thread of resolutions) {
    const write = await insist(() => forge.resolveThread(thread));
    if (write.outcome === "rejected" && ["forbidden", "rate-limited"].includes(write.reason)) return;
  }
}

/** Last, because a double is the only sign that a finding in some checkpoint repeats another. */
async function removeDoubles({ forge }: PullRequestContext, { doubles, summaries }: PullRequestState): Promise<void> {
  for (const { thread } of doubles) if (thread.replies.length === 0) await insist(() => forge.deleteThread(thread));
  for (const { id } of summaries.slice(1)) await insist(() => forge.deleteComment(id));
}
