import { messageOf } from "../core/error.ts";
import type { EarlierFinding } from "../core/finding.ts";
import type { Review, Unread } from "../core/report.ts";
import type { Learning } from "../settings/settings.ts";
import type { Warning } from "../core/warning.ts";
import { reviewChange } from "../review/review.ts";
import type { PullRequestJob } from "./job.ts";
import type { Entry } from "./state.ts";
import { readLearnings } from "./learnings.ts";
import { changeOf, type Scope } from "./scope.ts";

/** Runs the pipeline over the scope, with no cap: the pull request has its own rule. */
export async function readScope(
  job: PullRequestJob,
  scope: Scope,
  known: { entries: Entry[]; unread: Map<string, Unread>; elapsedMs?: number },
): Promise<Review> {
  const { contents, settings, verify, signal, onProgress } = job;
  const needsModel = scope.files.some(({ path }) => !known.unread.has(path));
  const models = needsModel ? await job.openModels() : undefined;
  const { lessons, warnings } = models ? await tryLearnings(job) : { lessons: [], warnings: [] };
  const earlier = known.entries
    .filter(({ status }) => status !== "fixed")
    .map(({ finding, status }): EarlierFinding => ({ finding, dismissed: status === "dismissed" }));

  return reviewChange({
    change: { ...changeOf(job, scope), warnings },
    wholeDiff: contents.files,
    source: contents.source,
    settings: {
      ...settings,
      maxFindings: Infinity,
      deadlineMinutes: minutesLeft(settings.deadlineMinutes, known.elapsedMs),
    },
    learnings: [...job.learnings, ...lessons],
    earlier,
    models,
    verify,
    signal,
    onProgress,
  });
}

/** The deadline is for the whole run, and rechecks came first. Rounded, since a warning may show it. */
export function minutesLeft(deadlineMinutes: number | undefined, elapsedMs = 0): number | undefined {
  const spent = Math.floor(elapsedMs / 6000) / 10;
  return deadlineMinutes && Math.max(0, Number((deadlineMinutes - spent).toPrecision(6)));
}

/** A review is worth more than the few comments that lessons would spare. */
async function tryLearnings({
  forge,
  canWrite,
}: PullRequestJob): Promise<{ lessons: Learning[]; warnings: Warning[] }> {
  try {
    return { lessons: await readLearnings(forge, canWrite), warnings: [] };
  } catch (error) {
    const message = `What was dismissed on merged pull requests could not be read: ${messageOf(error)}`;
    return { lessons: [], warnings: [{ code: "lessons-unread", message }] };
  }
}
