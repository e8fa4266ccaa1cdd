import pMap from "p-map";
import { redactText } from "../code/secrets/redact.ts";
import { FIXED, withdraw, type Memory, type Tracked } from "../findings/memory.ts";
import { isWorse, sameBug, type FindingAtCommit } from "../findings/same-bug.ts";
import { fromStored } from "../findings/stored.ts";
import type { Comment, Forge, History, Thread } from "../ports/forge.ts";
import { lastReviewOf, trackedOf } from "./checkpoint.ts";
import { parseCommands } from "./command.ts";
import { applyDismissals, type Dismissals } from "./dismissals.ts";
import type { PullRequestContext } from "./job.ts";
import { readConversation, type Conversation } from "./messages.ts";
import { decodeSummary, decodeThreadState, readMark, SUMMARY_OPENING, type SummaryState } from "./marker.ts";
import type { Checkpoint } from "./stored-format.ts";

/** One of our comments, with the finding as it was posted. */
export interface OwnThread extends FindingAtCommit {
  thread: Thread;
}

/** All that earlier runs and people have left on a pull request. */
export interface PullRequestState extends SummaryState, Omit<Dismissals, "findings"> {
  memory: Memory;
  /** Oldest first; any after the first is a double. */
  summaries: Comment[];
  /** By the id of their finding. */
  threads: Map<string, OwnThread>;
  doubles: OwnThread[];
  history: History;
  conversation: Conversation;
}

export async function readState(
  context: Pick<PullRequestContext, "canWrite" | "settings"> & { forge: Pick<Forge, "readHistory"> },
): Promise<PullRequestState> {
  const history = await maskMessages(await context.forge.readHistory());
  const summaries = history.comments.filter(isSummary);
  const text = summaries[0] && !summaries[0].tampered ? summaries[0].body : "";
  const stored = decodeSummary(text);
  const { checkpoint } = stored;
  const { threads, doubles } = sortThreads(history.threads, checkpoint);
  const conversation = await readConversation(history, context.canWrite);
  const tracked = joinThreads(checkpoint, threads, doubles).map((each) => withWithdrawal(each, conversation));
  const { findings, ...dismissals } = await applyDismissals(tracked, { history, threads, checkpoint }, context);
  const lastReview = checkpoint && lastReviewOf(checkpoint, text);
  const memory = { findings, retiredIds: checkpoint?.fixed ?? [], lastReview };
  return { ...stored, memory, summaries, threads, doubles, history, conversation, ...dismissals };
}

/** What people write to us is stored and repeated: a dismissal's reason, a mistyped command. */
async function maskMessages({ comments, threads }: History): Promise<History> {
  const mask = async (comment: Comment): Promise<Comment> =>
    parseCommands(comment.body, comment.inThread).length > 0
      ? { ...comment, body: await redactText(comment.body) }
      : comment;
  return {
    comments: await pMap(comments, mask),
    threads: await pMap(threads, async (thread) => ({
      ...thread,
      opening: await mask(thread.opening),
      replies: await pMap(thread.replies, mask),
    })),
  };
}

function withWithdrawal(tracked: Tracked, { answers }: Conversation): Tracked {
  const { closure, evidence = [] } = answers.find((each) => each.about === tracked.finding.id && each.closure) ?? {};
  return closure ? withdraw(tracked, closure, evidence) : tracked;
}

/** Whether the pull request was pushed to or retargeted since this run began. */
export async function hasMovedOn({ forge, pullRequest }: PullRequestContext): Promise<boolean> {
  const { head, baseBranch } = await forge.readPullRequest();
  return head !== pullRequest.head || baseBranch !== pullRequest.baseBranch;
}

/** Anyone can paste a marker. An edited summary is still ours to write over, though its state is not believed. */
export function isSummary({ ours, tampered, body }: Comment): boolean {
  return ours && (tampered ? body.includes(SUMMARY_OPENING) : body.startsWith(SUMMARY_OPENING));
}

function sortThreads(all: Thread[], checkpoint: Checkpoint | undefined): Pick<PullRequestState, "threads" | "doubles"> {
  const threads = new Map<string, OwnThread>();
  const doubles: OwnThread[] = [];
  for (const own of all.flatMap((thread) => asOwnThread(thread, checkpoint) ?? [])) {
    if ([...threads.values()].some((earlier) => isDouble(own, earlier))) doubles.push(own);
    else threads.set(own.finding.id, own);
  }
  return { threads, doubles };
}

/** Of an edited comment only the id is used, and only to find what the checkpoint says. */
function asOwnThread(thread: Thread, checkpoint: Checkpoint | undefined): OwnThread | undefined {
  const { ours, tampered, body } = thread.opening;
  const state = ours ? decodeThreadState(body) : undefined;
  const believed = tampered ? checkpoint?.findings.find(({ finding }) => finding.id === state?.finding.id) : state;
  if (!state || !believed) return undefined;
  return { thread, finding: fromStored(believed.finding), head: believed.head, differentFrom: state.distinctFrom };
}

/** Whether a comment repeats an earlier one of which its run knew nothing. */
function isDouble(later: OwnThread, earlier: OwnThread): boolean {
  if (later.finding.id === earlier.finding.id) return true;
  if (isWorse(later.finding, earlier.finding) || !sameBug(later, earlier, "two readings")) return false;
  // Where a line holds several bugs, the place does not tell which of them this is.
  return later.differentFrom?.length === 0 || later.finding.title === earlier.finding.title;
}

/** The checkpoint knows where a finding is now. A comment that it does not know was posted by a run that died. */
function joinThreads(
  checkpoint: Checkpoint | undefined,
  threads: Map<string, OwnThread>,
  doubles: OwnThread[],
): Tracked[] {
  const byId = new Map(checkpoint?.findings.map((stored) => [stored.finding.id, trackedOf(stored)]));
  for (const { finding } of doubles) if (!threads.has(finding.id)) byId.delete(finding.id);
  for (const [id, { thread, finding, head }] of threads) {
    const tracked = byId.get(id) ?? { finding, head, provenAt: head, needsRecheck: false };
    const isFixed = checkpoint?.fixed.includes(id) || readMark(thread.opening) === "fixed";
    byId.set(id, { ...tracked, placement: "posted", closure: tracked.closure ?? (isFixed ? FIXED : undefined) });
  }
  return [...byId.values()];
}
