import { fitOutput } from "./prompt/token-limits.ts";
import { find } from "./find/find.ts";
import { findResult, mergeResults, type FindResult } from "./find/result.ts";
import { SUMMARY_OUTPUT } from "./find/limits.ts";
import { summarise } from "./plan/strategies/summarise.ts";
import { keepFirst } from "./plan/fill.ts";
import type { Pass, Piece } from "./plan/pass.ts";
import { batch } from "./plan/split.ts";
import type { ReviewPlan } from "./plan/review-plan.ts";
import { concurrencyOf, type Run } from "./run.ts";

/** Has the finder read the plan's passes, or the summaries that take their place. */
export async function readChange(plan: ReviewPlan, run: Run): Promise<FindResult & { passes: Pass[] }> {
  const { packing, prompt, forecast, leftOut } = plan;
  const { passes, lost } = packing.toSummarise
    ? await passesOfSummaries(packing.toSummarise, plan, run)
    : { passes: packing.passes, lost: findResult({}) };

  const result = await find({
    ...run,
    passes,
    partial: leftOut.some(({ why }) => why.outcome === "skipped"),
    prompt,
    forecast,
    concurrency: concurrencyOf(run.models, run.settings),
    signal: run.deadline.finding,
  });
  return { ...mergeResults([findResult({ leftOut }), lost, result]), passes };
}

async function passesOfSummaries(
  pieces: Piece[],
  plan: ReviewPlan,
  run: Run,
): Promise<{ passes: Pass[]; lost: FindResult }> {
  const { limits, forecast, packing } = plan;
  const { summaries, lost } = await summarise({
    pieces,
    model: run.models.triage,
    output: fitOutput(run.models.profiles.triage, SUMMARY_OUTPUT),
    passBytes: limits.passBytes,
    inputBytes: plan.summaryInputBytes,
    // Summaries are worth nothing unless the finder can still be paid to read them.
    keepBackUsd: forecast.openingUsd(packing),
    concurrency: concurrencyOf(run.models, run.settings),
    signal: run.deadline.finding,
    onProgress: run.onProgress,
  });
  const filled = batch(summaries, (piece) => piece.bytes, limits.passBytes).map((some) => ({
    pieces: some,
    oversized: false,
  }));
  const { passes, leftOut } = keepFirst(filled, limits.maxPasses);
  return { passes, lost: mergeResults([lost, findResult({ leftOut })]) };
}
