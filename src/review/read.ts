import { fitOutput } from "./prompt/token-limits.ts";
import { find } from "./find/find.ts";
import { harvestOf, mergeHarvests, type Harvest } from "./find/result.ts";
import { SUMMARY_OUTPUT } from "./find/limits.ts";
import { summarise } from "./find/summarise.ts";
import { keepFirst } from "./plan/fill.ts";
import type { Pass, Piece } from "./plan/pass.ts";
import { batch } from "./plan/split.ts";
import type { Blueprint } from "./plan/review-plan.ts";
import { concurrencyOf, type Run } from "./run.ts";

/** Has the finder read the blueprint's passes, or the summaries that take their place. */
export async function readChange(blueprint: Blueprint, run: Run): Promise<Harvest & { passes: Pass[] }> {
  const { packing, briefing, forecast, leftOut } = blueprint;
  const { passes, lost } = packing.toSummarise
    ? await passesOfSummaries(packing.toSummarise, blueprint, run)
    : { passes: packing.passes, lost: harvestOf({}) };

  const harvest = await find({
    ...run,
    passes,
    partial: leftOut.some(({ why }) => why.outcome === "skipped"),
    briefing,
    forecast,
    concurrency: concurrencyOf(run.models, run.settings),
    signal: run.deadline.finding,
  });
  return { ...mergeHarvests([harvestOf({ leftOut }), lost, harvest]), passes };
}

async function passesOfSummaries(
  pieces: Piece[],
  blueprint: Blueprint,
  run: Run,
): Promise<{ passes: Pass[]; lost: Harvest }> {
  const { limits, forecast, packing } = blueprint;
  const { summaries, lost } = await summarise({
    pieces,
    model: run.models.triage,
    output: fitOutput(run.models.lineup.triage, SUMMARY_OUTPUT),
    passBytes: limits.passBytes,
    inputBytes: blueprint.summaryInputBytes,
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
  return { passes, lost: mergeHarvests([lost, harvestOf({ leftOut })]) };
}
