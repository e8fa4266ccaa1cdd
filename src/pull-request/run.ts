import { messageOf } from "../core/error.ts";
import type { Usage } from "../core/report.ts";
import { NO_USAGE } from "../core/usage.ts";
import type { Warning } from "../core/warning.ts";
import { isOpen, type Memory, type Tracked } from "../findings/memory.ts";
import type { Models } from "../ports/model.ts";
import { openSession, type ChangeUnderReview, type Session } from "../review/session.ts";
import type { Learning } from "../settings/settings.ts";
import type { PullRequestContext, PullRequestJob } from "./job.ts";
import { readLearnings } from "./learnings.ts";
import { withLinkedIssues } from "./linked-issues.ts";
import { readRequest, type WaitingRequest } from "./messages.ts";
import { readState, type PullRequestState } from "./state.ts";
import type { Checkpoint } from "./stored-format.ts";
import { asksForReview } from "./trigger.ts";

/** What the engine needs for one run on a pull request. */
export interface Run {
  state: PullRequestState;
  /** That of `state`, with the rechecks that people have asked for. */
  memory: Memory;
  change: ChangeUnderReview;
  session: Session;
  request: WaitingRequest | undefined;
  /** There is something to review that the last review did not cover. */
  hasNews: boolean;
  /** So far. */
  usage(): Usage;
}

export async function openRun(job: PullRequestJob): Promise<Run> {
  const { pullRequest, contents, trigger } = job;
  const state = await readState(job);
  const { checkpoint, conversation } = state;
  const request = readRequest(trigger, conversation);
  const plain = { ...changeOf(job), focus: request?.focus };
  const change = asksForReview(trigger) ? await withLinkedIssues(plain, job) : plain;
  const settings = request?.thorough ? { ...job.settings, thorough: true } : job.settings;
  const leftDraft = trigger.kind === "ready" || (checkpoint?.draft === true && !pullRequest.draft);
  const isReviewed = checkpoint?.head === pullRequest.head;
  const looksAgain =
    request && (request.full || request.thorough || request.focus !== "" || (isReviewed && !canGoOn(checkpoint)));
  const readAll = looksAgain === true || leftDraft || checkpoint?.baseBranch !== pullRequest.baseBranch;

  let models: Models | undefined;
  const session = await openSession(change, {
    ...job,
    settings,
    source: contents.source,
    readMoreLearnings: () => tryLearnings(job),
    readAll,
    // A fix that we could not see is a reason to ask for a review.
    recheckAll: trigger.kind === "request",
    openModels: async () => (models = await job.openModels?.(settings, { askAgain: request !== undefined })),
  });
  const memory = askingForRechecks(state, pullRequest.head);
  const hasNews = readAll || !isReviewed || request !== undefined;
  return { state, memory, change, session, request, hasNews, usage: () => models?.usage() ?? { ...NO_USAGE } };
}

/** Whether the last review left work that another run can finish. */
function canGoOn({ pending }: Checkpoint): boolean {
  return pending.some(({ unread }) => unread?.outcome !== "skipped" || unread.reason === "max-chunks");
}

function changeOf({ forge, pullRequest, contents }: PullRequestContext): ChangeUnderReview {
  const { number, head, title, description } = pullRequest;
  const { mergeBase: base, commitMessages, files } = contents;
  return {
    base,
    head,
    since: null,
    label: `pull request ${number} at ${head.slice(0, 7)}`,
    title,
    description,
    commitMessages,
    files,
    warnings: [],
    commits: { ids: contents.commits, complete: contents.allCommitsListed },
    async compare(from, to) {
      const comparison = await forge.compare(from, to);
      return comparison.kind === "ahead" ? comparison.files : undefined;
    },
  };
}

/** Resolving a thread says "this is dealt with", which the code can confirm if it has changed since. */
function askingForRechecks({ memory, threads, checkpoint }: PullRequestState, head: string): Memory {
  const isAskedFor = (tracked: Tracked): boolean => {
    const { id } = tracked.finding;
    if (!threads.get(id)?.thread.resolved || tracked.provenAt === head) return false;
    const wasDismissed = checkpoint?.findings.some(
      ({ finding, status }) => finding.id === id && status === "dismissed",
    );
    return isOpen(tracked) || (tracked.closure?.mayBeFixed === true && !wasDismissed);
  };
  const findings = memory.findings.map((tracked) =>
    isAskedFor(tracked) ? { ...tracked, needsRecheck: true } : tracked,
  );
  return { ...memory, findings };
}

/** A review is worth more than the few comments that these learnings would spare. */
async function tryLearnings({
  forge,
  canWrite,
}: PullRequestJob): Promise<{ learnings: Learning[]; warnings: Warning[] }> {
  try {
    return { learnings: await readLearnings(forge, canWrite), warnings: [] };
  } catch (error) {
    const message = `What was dismissed on merged pull requests could not be read: ${messageOf(error)}`;
    return { learnings: [], warnings: [{ code: "lessons-unread", message }] };
  }
}
