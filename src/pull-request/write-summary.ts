import type { Draft } from "./draft.ts";
import type { PullRequestContext } from "./job.ts";
import { joinMemory } from "../findings/join.ts";
import { planPublication, type Publication } from "./publication.ts";
import { hasMovedOn, readState, type PullRequestState } from "./state.ts";
import { retryWrite, MAX_ATTEMPTS, WriteFailed } from "./write.ts";

/** Brings the threads up to date, writes the one summary, and removes what overlapping runs left twice. */
export async function writeSummary(
  context: PullRequestContext,
  draft: Draft,
  refused: Set<string>,
  first: PullRequestState,
): Promise<Publication | "superseded"> {
  const { forge, pullRequest } = context;
  let state = first;
  let sent: Publication | undefined;
  const finish = async <Result>(result: Result): Promise<Result> => {
    await removeDoubles(context, state);
    return result;
  };

  for (let attempt = 1; ; attempt++) {
    const [summary] = state.summaries;
    const landed = summary && sent && isSameText(summary.body, sent.summary) ? sent : undefined;
    if (landed && !hasNews(state, draft) && !lacksWarning(landed, context)) return finish(landed);
    const isAnothersState = ![draft.state.checkpoint?.head, pullRequest.head, undefined].includes(
      state.checkpoint?.head,
    );
    if (isAnothersState && (await hasMovedOn(context))) return finish("superseded");

    const memory = joinMemory(draft.memory, state.memory);
    const publication = planPublication(context, { ...draft, memory, state }, refused);
    const body = publication.summary;
    if (attempt === 1) await updateThreads(context, publication);
    if (summary && !summary.tampered && isSameText(summary.body, body)) return finish(publication);

    const write = await (summary ? forge.editComment(summary.id, body) : forge.createComment(body));
    const isLast = attempt > MAX_ATTEMPTS;
    // Another run may have created a summary at the same moment, so a new one is read back.
    if (write.outcome === "done" && (summary || isLast)) return finish(publication);
    const isRefused = write.outcome === "rejected" && write.reason !== "gone";
    if (write.outcome !== "done" && (isRefused || isLast)) throw new WriteFailed("The summary", write);
    sent = publication;
    state = await readState(context);
  }
}

function hasNews(state: PullRequestState, { memory }: Draft): boolean {
  const known = new Set(memory.findings.map(({ finding }) => finding.id));
  return state.memory.findings.some(({ finding }) => !known.has(finding.id));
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

async function updateThreads(
  { forge }: PullRequestContext,
  { edits, replies, resolutions }: Publication,
): Promise<void> {
  for (const { thread, body } of edits) await retryWrite(() => forge.editThread(thread, body));
  // A reply that may have arrived is not sent again: the next run will see whether it did.
  for (const { thread, body } of replies) await forge.replyInThread(thread, body);
  for (const thread of resolutions) {
    const write = await retryWrite(() => forge.resolveThread(thread));
    if (write.outcome === "rejected" && ["forbidden", "rate-limited"].includes(write.reason)) return;
  }
}

/** Last, because a double is the only sign that a finding in some checkpoint repeats another. */
async function removeDoubles({ forge }: PullRequestContext, { doubles, summaries }: PullRequestState): Promise<void> {
  for (const { thread } of doubles) if (thread.replies.length === 0) await retryWrite(() => forge.deleteThread(thread));
  for (const { id } of summaries.slice(1)) await retryWrite(() => forge.deleteComment(id));
}
