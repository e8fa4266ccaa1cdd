import { limitOf } from "../../../settings/settings.ts";
import type { ModelSession } from "../../model-session.ts";
import { fillPasses } from "../fill.ts";
import { diffsIn, leaveOut, type Layout } from "../pass.ts";
import { retrievalQuery, scoreByEmbeddings } from "../relevance.ts";
import type { PackingStrategy, PackInput } from "../strategy.ts";

export const retrieval: PackingStrategy = {
  blindSpot: "Files that the description does not hint at.",
  planWarning: {
    code: "retrieval",
    message: "A plan ranks files by keywords (BM25). With models.embed, the review may choose others.",
  },
  pack: async (input) => retrieve(input, await input.scoreRelevance()),
  async prepare(input, models) {
    const { scores, method } = await scoreAtBest(input, models);
    const warnings = [{ code: "retrieval", message: `Files were chosen by ${method}.` }];
    return { ...retrieve(input, scores), faults: [], warnings };
  },
};

function retrieve({ ranked, limits, settings }: PackInput, scores: number[] | undefined): Layout {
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
}

/** The plan chose files by keywords; embeddings, which cost a call, get their say only now. */
async function scoreAtBest(
  input: PackInput,
  { embedder, profiles }: ModelSession,
): Promise<{ scores: number[] | undefined; method: string }> {
  const query = retrievalQuery(input.change);
  if (query === "") {
    return { scores: undefined, method: "the ordinary ranking, since the change has no description or commit message" };
  }
  const scores = embedder && (await scoreByEmbeddings(query, diffsIn(input.ranked), embedder));
  if (Array.isArray(scores)) return { scores, method: `embeddings (${profiles.embed?.id})` };
  const method = `keywords (BM25)${scores ? `, since embedding failed (${scores.message})` : ""}`;
  return { scores: await input.scoreRelevance(), method };
}
