import { createCodebase } from "../code/context/codebase.ts";
import type { Models } from "../ports/model.ts";
import type { Review } from "../core/report.ts";
import { filter } from "../findings/filter.ts";
import { findResult } from "./find/result.ts";
import { locate } from "./find/locate.ts";
import type { LeftOut } from "./plan/pass.ts";
import { triage } from "./triage/triage.ts";
import { leftOutByTriage, type Triaged } from "./plan/review-plan.ts";
import { checkChange } from "./checks/check-change.ts";
import { conclude, type Results } from "./conclude.ts";
import { startDeadline } from "./deadline.ts";
import type { ReviewJob } from "./job.ts";
import { maskingReplies } from "./mask-replies.ts";
import { prove } from "./prove.ts";
import { readChange } from "./read.ts";
import { redactJob } from "./redact.ts";
import type { Run } from "./run.ts";
import { confirmPlan } from "./settle.ts";

/** The pipeline: triage → pack → find → locate → verify → filter. Every entry point comes through here. */
export async function reviewChange(job: ReviewJob): Promise<Review> {
  const triaged = await triage(job.change.files, job.settings, job.source);
  return conclude(await (job.models ? withModels(job, job.models, triaged) : withChecksAlone(job, triaged)), job);
}

async function withModels(job: ReviewJob, models: Models, triaged: Triaged): Promise<Results> {
  const safe = await redactJob(job, triaged);
  const codebase = createCodebase(safe.source, safe.wholeDiff);
  const deadline = startDeadline(job.settings.deadlineMinutes, job.signal);
  const run: Run = {
    ...safe,
    models: maskingReplies(models),
    codebase,
    deadline,
    onProgress: job.onProgress ?? (() => {}),
  };
  const isExcluded = (path: string): boolean => triaged.unread.get(path)?.outcome === "excluded";
  try {
    const plan = await confirmPlan(run);
    const [reading, checked] = await Promise.all([readChange(plan, run), checkChange(job, triaged)]);
    const located = await locate(reading.candidates, { codebase, files: safe.wholeDiff, isExcluded });
    const proven = await prove(located.claims, checked.findings, run);
    const upheld = [...checked.findings.map((finding) => ({ finding })), ...proven.upheld];
    const { findings, dropped } = filter(upheld, job.earlier ?? [], job);
    return {
      findings,
      dropped: [...dropped, ...proven.dropped, ...located.dropped, ...reading.malformed],
      reading,
      checked,
      packing: plan.packing.strategy,
      warnings: plan.warnings,
      stopped: deadline.explain(),
    };
  } finally {
    deadline.clear();
    codebase.close();
  }
}

async function withChecksAlone(job: ReviewJob, triaged: Triaged): Promise<Results> {
  const { change, settings } = job;
  const checked = await checkChange(job, triaged);
  const upheld = checked.findings.map((finding) => ({ finding }));
  const unread = triaged.kept.map((diff): LeftOut => ({ diff, why: { outcome: "skipped", reason: "no-model" } }));
  return {
    ...filter(upheld, job.earlier ?? [], job),
    reading: { ...findResult({ leftOut: [...leftOutByTriage(change.files, triaged), ...unread] }), passes: [] },
    checked,
    packing: settings.packing === "auto" ? "chunked" : settings.packing,
    warnings: change.warnings,
  };
}
