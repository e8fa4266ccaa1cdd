import { batch, splitPiece } from "../split.ts";
import type { PackingStrategy } from "../strategy.ts";
import { summaryTask } from "./summary-task.ts";

/** A few sentences and a few quoted lines. */
const TYPICAL_SUMMARY_BYTES = 700;

export const mapReduce: PackingStrategy = {
  blindSpot: "Detail that a summary drops. It also waits for two rounds of calls.",
  pack({ ranked, limits, profiles, settings }) {
    const task = summaryTask(profiles, settings);
    const pieces = ranked.flatMap((piece) => splitPiece(piece, task.maxInputBytes));
    // Summaries that overflow a pass are condensed in layers, so the finder is expected to read a single one.
    const bytes = Math.min(TYPICAL_SUMMARY_BYTES, Math.floor(limits.passBytes / pieces.length));
    const summaries = pieces.map(({ diffs }) => ({ diffs, bytes, summary: "" }));
    const passes = batch(summaries, () => bytes, limits.passBytes).map((some) => ({ pieces: some, oversized: false }));
    return { passes, leftOut: [], preparation: pieces.map((piece) => task.expect(piece)), readVia: "summary" };
  },
  prepare: async (...args) => (await import("./summarise.ts")).passesOfSummaries(...args),
};
