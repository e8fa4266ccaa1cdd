import { startDeadline } from "../review/deadline.ts";
import { verifyEarlier } from "../review/verify-earlier.ts";
import { isFilteredOut } from "./hidden.ts";
import type { PullRequestJob } from "./job.ts";
import type { Entry } from "./state.ts";
import { minutesLeft } from "./read-scope.ts";
import { changeOf } from "./scope.ts";

/** Verifies what a run without verification left standing. One that gets no verdict is tried again by the next run. */
export async function settleUnchecked(job: PullRequestJob, entries: Entry[], elapsedMs: number): Promise<Entry[]> {
  const { contents, settings, learnings, verify } = job;
  const due = entries.filter(
    ({ status, doubtful, finding }) =>
      status === "open" && !doubtful && finding.proof === "unchecked" && !isFilteredOut(finding, job),
  );
  const models = verify && due.length > 0 ? await job.openModels() : undefined;
  if (!models) return entries;

  const { files, source } = contents;
  const change = changeOf(job, { files, since: null });
  const deadline = startDeadline(minutesLeft(settings.deadlineMinutes, elapsedMs), job.signal);
  const verdicts = await verifyEarlier(
    due.map(({ finding }) => finding),
    { change, wholeDiff: files, source, settings, learnings, models, verify, signal: deadline.finding },
  ).finally(() => deadline.clear());

  return entries.map((entry): Entry => {
    const verdict = verdicts[due.indexOf(entry)];
    if (!verdict) return entry;
    if ("finding" in verdict) return { ...entry, finding: verdict.finding, provenAt: job.pullRequest.head };
    return verdict.reason === "ungrounded"
      ? { ...entry, status: "fixed", refuted: true }
      : { ...entry, doubtful: true };
  });
}
