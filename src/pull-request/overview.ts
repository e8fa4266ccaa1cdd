import type { Dropped } from "../core/finding.ts";
import { judgeGate } from "../findings/gate.ts";
import type { Review } from "../core/report.ts";
import { plural } from "../core/text.ts";
import type { Warning } from "../core/warning.ts";
import { standingOf } from "./admit.ts";
import type { Assessment } from "./assessment.ts";
import { asHidden } from "./hidden.ts";
import type { PullRequestContext } from "./job.ts";
import type { Entry } from "./state.ts";

/** The code of the warning that the newest commit has not been reviewed. */
export const BEHIND = "behind";

/** The whole pull request as a `Review`: earlier findings beside the new ones, and the gate over them all. */
export function overviewOf(subject: PullRequestContext, assessment: Assessment, entries: Entry[]): Review {
  const { position, work } = assessment;
  const { change, files, passes, packing, usage } = work;
  const standing = standingOf(entries, subject);
  const gaps = describeGaps(subject, assessment, standing);
  const status = gaps.length > 0 ? "incomplete" : position.reading.status;

  return {
    version: 1,
    status,
    change,
    summary: position.summary,
    findings: standing.filter(({ comment }) => comment !== "held").map(({ finding }) => finding),
    dropped: [...entries.flatMap((entry) => asDropped(entry, subject)), ...work.dropped],
    files,
    passes,
    packing,
    models: position.reading.models,
    usage,
    gate: judgeGate({ status, standing: standing.map(({ finding }) => finding), files }, subject.settings),
    warnings: [...gaps, ...position.reading.warnings, ...subject.warnings, ...(subject.forge.warnings?.() ?? [])],
  };
}

/** Whether the last review was of something else than the pull request as it is now. */
export function isBehind({ pullRequest }: PullRequestContext, { position }: Assessment): boolean {
  return position.head !== pullRequest.head || position.baseBranch !== pullRequest.baseBranch;
}

function asDropped(entry: Entry, subject: PullRequestContext): Dropped[] {
  const { finding, status, comment } = entry;
  if (status !== "open") return [];
  const hidden = asHidden(finding, subject);
  if (hidden) return [hidden];
  if (comment !== "held") return [];
  return [{ ...finding, reason: "over-cap", detail: `Beyond maxFindings (${subject.settings.maxFindings}).` }];
}

/** What keeps the pull request from being fully judged, besides what the pipeline reports. */
function describeGaps(subject: PullRequestContext, assessment: Assessment, standing: Entry[]): Warning[] {
  const { head, overflow } = assessment.position;
  const { unlistedFiles } = subject.contents;
  const unsettled = standing.filter(({ doubtful }) => doubtful).length;
  const ask = "Comment `/reticle review`";
  return [
    isBehind(subject, assessment) && {
      code: BEHIND,
      message: `What changed after ${head.slice(0, 7)} has not been reviewed. ${ask} to have it read.`,
    },
    overflow !== "none" && {
      code: "state-overflow",
      message: `The last review had more to remember than a comment holds. ${ask} for the whole picture.`,
    },
    unlistedFiles > 0 && {
      code: "unlisted-files",
      message: `The forge does not list ${plural(unlistedFiles, "changed file")}, which went unread. Split the pull request.`,
    },
    unsettled > 0 && {
      code: "recheck",
      message: `${plural(unsettled, "earlier finding")} could not be checked against the new code, and will be by the next run.`,
    },
  ].filter((warning) => warning !== false);
}
