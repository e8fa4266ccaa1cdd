import { limitOf } from "../../../settings/settings.ts";
import { fillPasses } from "../fill.ts";
import { leaveOut } from "../pass.ts";
import type { PackingStrategy } from "../strategy.ts";

export const retrieval: PackingStrategy = {
  blindSpot: "Files that the description does not hint at.",
  async pack(input) {
    const { ranked, limits, settings } = input;
    const scores = await input.scoreRelevance();
    // The sort is stable, so equal scores, or none, leave the ordinary ranking.
    const best = ranked
      .map((piece, index) => ({ piece, score: scores?.[index] ?? 0 }))
      .sort((a, b) => b.score - a.score)
      .slice(0, limitOf(settings, "retrievalTopK"));
    const retrieved = new Set(best.map(({ piece }) => piece));

    const { passes, leftOut } = fillPasses(
      ranked.filter((piece) => retrieved.has(piece)),
      limits,
    );
    const rest = ranked.filter((piece) => !retrieved.has(piece));
    return { passes, leftOut: [...leftOut, ...leaveOut(rest, { outcome: "skipped", reason: "not-retrieved" })] };
  },
};
