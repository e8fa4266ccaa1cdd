import { messageOf } from "../core/error.ts";
import { notReviewed, type Outcome } from "../core/outcome.ts";
import type { Plan } from "../core/report.ts";
import type { Warning } from "../core/warning.ts";
import { isOpen, type Memory, type Tracked } from "../findings/memory.ts";
import type { ModelProfiles } from "../ports/model.ts";
import { planReview } from "../review/plan/describe.ts";
import { noWork } from "../review/report.ts";
import { review } from "../review/review.ts";
import { openSession, type ChangeUnderReview, type Session } from "../review/session.ts";
import type { Learning } from "../settings/settings.ts";
import type { PullRequestContext, PullRequestJob } from "./job.ts";
import { readLearnings } from "./learnings.ts";
import { withLinkedIssues } from "./linked-issues.ts";
import { publish } from "./publish.ts";
import { readState, type PullRequestState } from "./state.ts";
import { asksForReview } from "./trigger.ts";

/** One run on a pull request: read its memory from the comments → review → publish. */
export async function reviewPullRequest(job: PullRequestJob): Promise<Outcome> {
  const { pullRequest } = job;
  const { state, change, session } = await open(job);
  try {
    if (!asksForReview(job.trigger)) {
      // The summary and the status are written again from what is known, with no model.
      const { checkpoint, memory } = state;
      if (!checkpoint) return notReviewed("There is no review to update yet.");
      return await publish(job, { change, session, memory, work: noWork(memory, job.settings), of: checkpoint, state });
    }
    const { memory, work, report } = await review(change, askingForRechecks(state, pullRequest.head), session);
    const passedOver = work.keyWanted ? job.onKeyWanted?.(report, job) : undefined;
    return passedOver ?? (await publish(job, { change, session, memory, work, of: pullRequest, state }));
  } finally {
    await session.close();
  }
}

/** What `reviewPullRequest` would read next. */
export async function planPullRequest(context: PullRequestContext, profiles: ModelProfiles | undefined): Promise<Plan> {
  const { state, change, session } = await open({ ...context, post: false });
  const plan = await planReview(change, askingForRechecks(state, context.pullRequest.head), session, profiles);
  return { ...plan, warnings: [...plan.warnings, ...context.warnings, ...(context.forge.warnings?.() ?? [])] };
}

async function open(
  job: PullRequestJob,
): Promise<{ state: PullRequestState; change: ChangeUnderReview; session: Session }> {
  const { pullRequest, contents, trigger } = job;
  const state = await readState(job);
  const { checkpoint } = state;
  const change = asksForReview(trigger) ? await withLinkedIssues(changeOf(job), job) : changeOf(job);
  const leftDraft = trigger.kind === "ready" || (checkpoint?.draft === true && !pullRequest.draft);
  const session = await openSession(change, {
    ...job,
    source: contents.source,
    readMoreLearnings: () => tryLearnings(job),
    readAll: leftDraft || checkpoint?.baseBranch !== pullRequest.baseBranch,
    // A fix that we could not see is a reason to ask for a review.
    recheckAll: trigger.kind === "request",
  });
  return { state, change, session };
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
