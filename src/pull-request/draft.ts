import type { Review } from "../core/report.ts";
import { plural } from "../core/text.ts";
import type { Warning } from "../core/warning.ts";
import { isOpen, type Memory } from "../findings/memory.ts";
import type { PullRequest } from "../ports/forge.ts";
import { buildReport, type Work } from "../review/report.ts";
import type { ChangeUnderReview, Session } from "../review/session.ts";
import type { PullRequestContext } from "./job.ts";
import { askForReason } from "./replies.ts";
import type { PullRequestState } from "./state.ts";

/** What a run has concluded, before it looks at the forge again. */
export interface Draft {
  change: ChangeUnderReview;
  session: Session;
  memory: Memory;
  work: Work;
  runId: string;
  /** False if it only brings the pull request up to date. */
  hasReviewed: boolean;
  /** The pull request as it was when it was last reviewed. */
  of: Pick<PullRequest, "head" | "baseBranch" | "draft">;
  /** The latest reading of the forge that `memory` takes into account. */
  state: PullRequestState;
}

/** Whether the last review was of something else than the pull request as it is now. */
export function isBehind({ pullRequest }: PullRequestContext, { of }: Draft): boolean {
  return of.head !== pullRequest.head || of.baseBranch !== pullRequest.baseBranch;
}

/** The report, with what only a pull request can add to it. */
export function reportOf(context: PullRequestContext, draft: Draft): Review {
  const { change, memory, work, session } = draft;
  const report = buildReport(change, memory, work, session, describeGaps(context, draft));
  const more = [...explainComments(draft), ...context.warnings, ...(context.forge.warnings?.() ?? [])];
  return { ...report, warnings: [...report.warnings, ...more] };
}

function describeGaps(context: PullRequestContext, draft: Draft): Warning[] {
  const { unlistedFiles } = context.contents;
  const ask = "Comment `/reticle review`";
  return [
    isBehind(context, draft) && {
      code: "behind",
      message: `What changed after ${draft.of.head.slice(0, 7)} has not been reviewed. ${ask} to have it read.`,
    },
    draft.memory.lastReview?.overflow !== "none" && {
      code: "state-overflow",
      message: `The last review had more to remember than a comment holds. ${ask} for the whole picture.`,
    },
    unlistedFiles > 0 && {
      code: "unlisted-files",
      message: `The forge does not list ${plural(unlistedFiles, "changed file")}, which went unread. Split the pull request.`,
    },
  ].filter((warning) => warning !== false);
}

/** What people's comments did, or failed to do, that the findings do not show. */
function explainComments({ memory, state }: Draft): Warning[] {
  const { pausedBy } = state.conversation;
  const paused = { code: "paused", message: `${pausedBy} paused the reviews. \`/reticle resume\` restarts them.` };
  const unreasoned = memory.findings
    .filter((tracked) => isOpen(tracked) && state.dismissalAttempts.has(tracked.finding.id))
    .map(({ finding }) => ({ code: "reason-needed", message: askForReason(finding.id) }));
  return pausedBy === undefined ? unreasoned : [paused, ...unreasoned];
}
