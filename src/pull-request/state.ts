import type { Comment, History, Thread } from "../ports/forge.ts";
import { anyCanWrite, objectorsByTarget, objectorsOn, type CanWrite } from "./dismissals.ts";
import { isDouble } from "./doubles.ts";
import { decodeSummary, decodeThreadState, SUMMARY_OPENING, type SummaryState } from "./marker.ts";
import type { Checkpoint, ThreadState, Tracked } from "./stored-format.ts";
import { readMark } from "./thread-mark.ts";

export interface Entry extends Tracked {
  thread?: Thread;
  /** Dismissed by its id from outside its thread, where those who learn from threads would not see it. */
  dismissedElsewhere?: boolean;
  /** Closed by this run because it was never true. It is stored as fixed. */
  refuted?: boolean;
}

interface OwnThread {
  thread: Thread;
  state: ThreadState;
}

/** All that earlier runs and people have left on a pull request. */
export interface PullRequestState extends SummaryState {
  /** Oldest first; any after the first is a double. */
  summaries: Comment[];
  threads: OwnThread[];
  doubles: OwnThread[];
  entries: Entry[];
  /** The conversation, outside the threads. */
  comments: Comment[];
}

export async function readState(history: History, canWrite: CanWrite): Promise<PullRequestState> {
  const summaries = history.comments.filter(isSummary);
  const state = readSummaryState(summaries[0]);
  const { threads, doubles } = sortThreads(history.threads, state.checkpoint);
  const entries = await applyDismissals(joinEntries(state.checkpoint, threads, doubles), history, canWrite);
  return { ...state, summaries, threads, doubles, entries, comments: history.comments };
}

/** Anyone can paste a marker. An edited summary is still ours to write over, though its state is not believed. */
export function isSummary({ ours, tampered, body }: Comment): boolean {
  return ours && (tampered ? body.includes(SUMMARY_OPENING) : body.startsWith(SUMMARY_OPENING));
}

function readSummaryState(summary: Comment | undefined): SummaryState {
  return decodeSummary(summary && !summary.tampered ? summary.body : "");
}

function sortThreads(all: Thread[], checkpoint: Checkpoint | undefined): Pick<PullRequestState, "threads" | "doubles"> {
  const threads: OwnThread[] = [];
  const doubles: OwnThread[] = [];
  for (const thread of all) {
    const state = believedState(thread, checkpoint);
    if (!state) continue;
    if (threads.some((earlier) => isDouble(state, earlier.state))) doubles.push({ thread, state });
    else threads.push({ thread, state });
  }
  return { threads, doubles };
}

/** Of an edited comment only the id is used, and only to find what the checkpoint says. */
function believedState({ opening }: Thread, checkpoint: Checkpoint | undefined): ThreadState | undefined {
  const state = opening.ours ? decodeThreadState(opening.body) : undefined;
  if (!state || !opening.tampered) return state;
  const tracked = checkpoint?.findings.find(({ finding }) => finding.id === state.finding.id);
  return tracked && { finding: tracked.finding, head: tracked.head, distinctFrom: state.distinctFrom };
}

/** The checkpoint knows where a finding is now. A comment that it does not know was posted by a run that died. */
function joinEntries(checkpoint: Checkpoint | undefined, threads: OwnThread[], doubles: OwnThread[]): Entry[] {
  const entries = new Map<string, Entry>(checkpoint?.findings.map((tracked) => [tracked.finding.id, tracked]));
  const idOf = ({ state }: OwnThread): string => state.finding.id;
  for (const id of doubles.map(idOf)) if (!threads.map(idOf).includes(id)) entries.delete(id);
  for (const { thread, state } of threads) {
    const { finding, head } = state;
    const mark = thread.opening.tampered ? undefined : readMark(thread.opening.body);
    entries.set(finding.id, {
      ...(entries.get(finding.id) ?? { finding, head, provenAt: head, doubtful: false }),
      status: checkpoint?.fixed.includes(finding.id) ? "fixed" : (mark ?? "open"),
      comment: "posted",
      thread,
    });
  }
  return [...entries.values()];
}

/** Read afresh by every run, so that taking back a thumbs-down or reopening a thread brings the finding back. */
async function applyDismissals(entries: Entry[], history: History, canWrite: CanWrite): Promise<Entry[]> {
  const ids = new Set(entries.map(({ finding }) => finding.id));
  const byTarget = objectorsByTarget([
    ...history.comments,
    ...history.threads.flatMap(({ opening, replies }) => [opening, ...replies]),
  ]);

  const judge = async (entry: Entry): Promise<Entry> => {
    const { thread, finding, status } = entry;
    if (status !== "open") return entry;
    const objectors = thread ? objectorsOn(thread, (word) => word !== finding.id && ids.has(word)) : [];
    if (await anyCanWrite(objectors, canWrite)) return { ...entry, status: "dismissed" };
    if (await anyCanWrite(byTarget.get(finding.id) ?? [], canWrite)) {
      return { ...entry, status: "dismissed", dismissedElsewhere: true };
    }
    const resolver = thread?.resolved ? thread.resolvedBy?.login : undefined;
    return resolver !== undefined && (await canWrite(resolver)) ? { ...entry, status: "dismissed" } : entry;
  };

  const judged: Entry[] = [];
  for (const entry of entries) judged.push(await judge(entry));
  return judged;
}
