import type { PullRequestResult } from "../core/outcome.ts";
import { triage } from "../review/triage/triage.ts";
import { assess, reassess } from "./assessment.ts";
import { idleDismissalWarnings } from "./idle-dismissal.ts";
import type { PullRequestJob } from "./job.ts";
import type { PullRequestState } from "./state.ts";
import { look } from "./look.ts";
import { publish } from "./publish.ts";
import { readScope } from "./read-scope.ts";
import { recheck } from "./recheck.ts";
import { relocate } from "./relocate.ts";
import { decideScope } from "./scope.ts";
import { asksForReview } from "./trigger.ts";
import { settleUnchecked } from "./unchecked.ts";

/** One run on a pull request: read what is known → decide the scope → recheck → review → publish. */
export async function reviewPullRequest(job: PullRequestJob): Promise<PullRequestResult> {
  const { contents, settings } = job;
  const ledger = await look(job);
  if (!asksForReview(job.trigger)) return applyDismissals(job, ledger);

  const startedAt = Date.now();
  const scope = await decideScope(job, ledger.checkpoint);
  const rechecked = await recheck(job, await relocate(job, ledger, scope));
  const entries = await settleUnchecked(job, rechecked, Date.now() - startedAt);
  const { unread } = await triage(contents.files, settings, contents.source);
  const review = await readScope(job, scope, { entries, unread, elapsedMs: Date.now() - startedAt });
  return (
    job.screenReview?.(review, job) ?? publish(job, assess(job, { before: ledger.checkpoint, entries, review, unread }))
  );
}

/** Writes the summary and the status again from what is known, with no model. */
async function applyDismissals(job: PullRequestJob, ledger: PullRequestState): Promise<PullRequestResult> {
  const { checkpoint, entries } = ledger;
  if (!checkpoint) return { status: "not-reviewed", reason: "There is no review to update yet.", exitCode: 0 };
  const { unread } = await triage(job.contents.files, job.settings, job.contents.source);
  const review = await readScope(job, { files: [], since: checkpoint.head, pushed: undefined }, { entries, unread });
  const warnings = [...job.warnings, ...idleDismissalWarnings(job.trigger, ledger)];
  return publish({ ...job, warnings }, reassess(job, { before: checkpoint, entries, review, unread }));
}
