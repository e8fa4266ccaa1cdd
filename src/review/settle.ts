import type { Warning } from "../core/warning.ts";
import { retrievalQuery, scoreByEmbeddings, scoreByKeywords } from "./plan/relevance.ts";
import { makePlan, type ReviewPlan, type Scorer } from "./plan/review-plan.ts";
import { refusalUnderCap } from "./plan/cost-cap.ts";
import { describePlan } from "./plan/describe.ts";
import type { Run } from "./run.ts";

/** The plan that will be carried out, or a refusal before any call. */
export async function confirmPlan(run: Run): Promise<ReviewPlan> {
  const job = { ...run, profiles: run.models.profiles };
  const plan = await makePlan(job, run.triaged);
  const refusal = refusalUnderCap(plan, job);
  if (refusal) throw refusal;
  run.onProgress({ kind: "planned", plan: describePlan(plan, job) });
  return plan.packing.strategy === "retrieval" ? retrieveForReal(plan, run) : plan;
}

/** The plan chose files by keywords; embeddings, which cost a call, get their say only now. */
async function retrieveForReal(planned: ReviewPlan, run: Run): Promise<ReviewPlan> {
  const { embedder, profiles } = run.models;
  let method = "keywords (BM25)";
  const noted = (plan: ReviewPlan): ReviewPlan => {
    const warning: Warning = { code: "retrieval", message: `Files were chosen by ${method}.` };
    return { ...plan, warnings: [...plan.warnings, warning] };
  };
  if (retrievalQuery(run.change) === "") {
    method = "the ordinary ranking, since the change has no description or commit message";
    return noted(planned);
  }
  if (!embedder) return noted(planned);

  const score: Scorer = async (query, files) => {
    const scores = await scoreByEmbeddings(query, files, embedder, run.deadline.finding);
    if (Array.isArray(scores)) {
      method = `embeddings (${profiles.embed?.id})`;
      return scores;
    }
    method += `, since embedding failed (${scores.message})`;
    return scoreByKeywords(query, files);
  };
  const settings = { ...run.settings, packing: "retrieval" as const };
  return noted(await makePlan({ ...run, settings, profiles }, run.triaged, score));
}
