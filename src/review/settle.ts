import type { Warning } from "../core/warning.ts";
import { retrievalQuery, scoreByEmbeddings, scoreByKeywords } from "./plan/relevance.ts";
import { drawBlueprint, type Blueprint, type Scorer } from "./plan/review-plan.ts";
import { refusalUnderCap } from "./plan/cost-cap.ts";
import { describePlan } from "./plan/describe.ts";
import type { Run } from "./run.ts";

/** The blueprint that will be carried out, or a refusal before any call. */
export async function settleBlueprint(run: Run): Promise<Blueprint> {
  const job = { ...run, lineup: run.models.lineup };
  const blueprint = await drawBlueprint(job, run.triaged);
  const refusal = refusalUnderCap(blueprint, job);
  if (refusal) throw refusal;
  run.onProgress({ kind: "planned", plan: describePlan(blueprint, job) });
  return blueprint.packing.strategy === "retrieval" ? retrieveForReal(blueprint, run) : blueprint;
}

/** The plan chose files by keywords; embeddings, which cost a call, get their say only now. */
async function retrieveForReal(planned: Blueprint, run: Run): Promise<Blueprint> {
  const { embedder, lineup } = run.models;
  let method = "keywords (BM25)";
  const noted = (blueprint: Blueprint): Blueprint => {
    const warning: Warning = { code: "retrieval", message: `Files were chosen by ${method}.` };
    return { ...blueprint, warnings: [...blueprint.warnings, warning] };
  };
  if (retrievalQuery(run.change) === "") {
    method = "the ordinary ranking, since the change has no description or commit message";
    return noted(planned);
  }
  if (!embedder) return noted(planned);

  const score: Scorer = async (query, files) => {
    const scores = await scoreByEmbeddings(query, files, embedder, run.deadline.finding);
    if (Array.isArray(scores)) {
      method = `embeddings (${lineup.embed?.id})`;
      return scores;
    }
    method += `, since embedding failed (${scores.message})`;
    return scoreByKeywords(query, files);
  };
  const settings = { ...run.settings, packing: "retrieval" as const };
  return noted(await drawBlueprint({ ...run, settings, lineup }, run.triaged, score));
}
