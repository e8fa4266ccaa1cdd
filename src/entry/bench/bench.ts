import { setMaxListeners } from "node:events";
import pLimit from "p-limit";
import pMap from "p-map";
import { offline } from "../../adapters/git/run.ts";
import type { OnProgress } from "../../core/report.ts";
import { formatUsd, plural } from "../../core/text.ts";
import { addCost, addUsage, NO_USAGE } from "../../core/usage.ts";
import type { ModelProfile, ModelProfiles } from "../../ports/model.ts";
import type { Settings } from "../../settings/settings.ts";
import { loadLocalSettings } from "../run/settings.ts";
import { chooseArms, type Arm } from "./arms.ts";
import { openBenchBudget, type BenchBudget } from "./budget.ts";
import { selectCases, type CaseSource } from "./case.ts";
import { conclude, type BenchReport } from "./conclude.ts";
import type { BenchOptions } from "./options.ts";
import { wasReviewed, type CaseResult } from "./results.ts";
import { planCase, runCase, type Bench } from "./run-case.ts";
import { sum } from "./statistics.ts";

/** A repository has no end of commits; a manifest does. */
const DEFAULT_COUNT = 20;
/** What the judge takes for one change, for the estimate only. */
const TYPICAL_JUDGE = { inputTokens: 20_000, inputTokensALine: 40, outputTokens: 2000 };

/** Has every arm review every case. On abort, what is finished is returned as `incomplete`. */
export async function runBench(options: BenchOptions): Promise<BenchReport> {
  const { dryRun, seed, signal, verify = true, onProgress = () => {} } = options;
  const note = (message: string): void => onProgress({ kind: "note", message });
  // Every running git listens for it, and Node takes more than ten listeners for a leak.
  if (signal) setMaxListeners(Infinity, signal);
  const local = await loadLocalSettings(options);
  const { arms, warnings } = await chooseArms(options, local);
  const budget = openBenchBudget(options, local.untrustedPrices);
  const { judge, judgeProfile, isLocal } = dryRun ? {} : await checkModels(arms, local.settings, budget, options);

  const source = await openSource(options, local.root);
  try {
    const count = options.count ?? (options.source === "manifest" || options.cases ? undefined : DEFAULT_COUNT);
    const { cases, unavailable } = await selectCases(source, { ...options, count }, note);
    note(`Planning ${plural(cases.length, "change")} for ${plural(arms.length, "arm")}.`);
    const plans = await pMap(cases, (each) => planCase(each, arms, verify), { concurrency: 2 });
    if (!dryRun) note(describeEstimate(plans, judgeProfile, options.budgetUsd));

    let done = 0;
    const onReviewed: Bench["onReviewed"] = (id, { arm, status, findings }) => {
      const comments = wasReviewed({ status }) ? `, ${plural(findings.length, "comment")}` : "";
      if (status !== "stopped") note(`${++done}/${cases.length * arms.length} ${id}, ${arm}: ${status}${comments}`);
    };
    // A model on the user's own hardware answers one call at a time.
    const concurrency = isLocal ? 1 : options.concurrency;
    const bench = {
      arms,
      learnings: local.learnings,
      verify,
      budget,
      judge,
      limit: pLimit(concurrency),
      signal,
      onReviewed,
    };
    return conclude({
      cases: dryRun ? plans : await pMap(cases, (each) => runCase(each, bench), { concurrency }),
      spent: budget.spent,
      stopped: budget.exhausted && !signal?.aborted ? "cost-cap" : "interrupted",
      judge: judgeProfile?.id ?? null,
      source: { kind: options.source, description: source.description, seed },
      dryRun,
      arms,
      settings: local.settings,
      unavailable,
      warnings: [...local.warnings, ...warnings],
    });
  } finally {
    await source.close?.();
  }
}

async function openSource(options: BenchOptions, root: string): Promise<CaseSource> {
  if (options.source === "manifest") return (await import("./sources/manifest.ts")).openManifest(options);
  const { env, signal, seed } = options;
  // A partial clone would fetch what it lacks, and that is a write.
  const repository = offline({ cwd: root, env, signal });
  if (options.source === "mined") return (await import("./sources/mined.ts")).openMined(repository, seed);
  return (await import("./sources/seeded.ts")).openSeeded(repository, seed);
}

/** Opens each set of models once, so that a missing key or price refuses the run before anything is cloned or spent. */
async function checkModels(
  arms: Arm[],
  own: Settings,
  budget: BenchBudget,
  options: BenchOptions,
): Promise<{ judge?: Settings; judgeProfile?: ModelProfile; isLocal?: boolean }> {
  const open = async (settings: Settings, onProgress?: OnProgress): Promise<ModelProfiles> =>
    (await budget.pay(settings, ({ profiles }) => profiles, onProgress)).value;
  const opened: ModelProfiles[] = [];
  for (const { settings, approach } of arms) {
    opened.push(await open(settings, approach === arms[0]?.approach ? options.onProgress : undefined));
  }
  const isLocal = opened.some(({ review }) => review.small);
  const id = options.judge ?? opened[0]?.verify.id;
  if (!id) return { isLocal };
  // A review's cap is not meant for the judge, and its finder is never called.
  const { maxCostUsd: _cap, ...uncapped } = own;
  const judge: Settings = { ...uncapped, packing: "chunked", models: { review: id, deep: id, verify: id } };
  return { judge, judgeProfile: (await open(judge)).verify, isLocal };
}

/** What the run is about to do and cost, from its plans. */
function describeEstimate(plans: CaseResult[], judge: ModelProfile | undefined, budgetUsd = Infinity): string {
  const trials = plans.flatMap((plan) => plan.trials);
  const reviews = trials.map(({ usage }) => usage).reduce(addUsage, NO_USAGE);
  const rulings = (judge ? plans : []).map(({ changedLines }) => ({
    inputTokens: TYPICAL_JUDGE.inputTokens + TYPICAL_JUDGE.inputTokensALine * changedLines,
    outputTokens: TYPICAL_JUDGE.outputTokens,
  }));
  const costUsd = rulings.map((tokens) => judge?.price?.costUsd(tokens) ?? null).reduce(addCost, reviews.costUsd);
  const tokens = sum([reviews, ...rulings].map(({ inputTokens, outputTokens }) => inputTokens + outputTokens));

  const work = `${plural(trials.length, "review")} of ${plural(plans.length, "change")}`;
  const price = costUsd === null ? "at an unknown price" : formatUsd(costUsd);
  const overCap = (costUsd ?? 0) > budgetUsd ? ` The run stops at ${formatUsd(budgetUsd)}, so it may not finish.` : "";
  return `Estimate for ${work}: ${plural(tokens, "token")}, ${price}, less what is cached.${overCap}`;
}
