import { batch, splitPiece } from "../split.ts";
import type { PackingStrategy } from "../strategy.ts";

/** A few sentences and a few quoted lines. */
const TYPICAL_SUMMARY_BYTES = 700;

export const mapReduce: PackingStrategy = {
  blindSpot: "Detail that a summary drops. It also waits for two rounds of calls.",
  pack({ ranked, limits, summaryInputBytes }) {
    const toSummarise = ranked.flatMap((piece) => splitPiece(piece, summaryInputBytes));
    // Summaries that overflow a pass are condensed in layers, so the finder is expected to read a single one.
    const bytes = Math.min(TYPICAL_SUMMARY_BYTES, Math.floor(limits.passBytes / toSummarise.length));
    const summaries = toSummarise.map(({ diffs }) => ({ diffs, bytes, summary: "" }));
    const passes = batch(summaries, () => bytes, limits.passBytes).map((pieces) => ({ pieces, oversized: false }));
    return { passes, leftOut: [], toSummarise };
  },
};
