import { setMaxListeners } from "node:events";
import pLimit from "p-limit";
import pMap from "p-map";
import type { ModelProfiles } from "../../ports/model.ts";
import type { OnProgress } from "../../core/report.ts";
import type { Settings } from "../../settings/settings.ts";
import { plural } from "../../core/text.ts";
import { NO_USAGE } from "../../core/usage.ts";
import { offline } from "../../adapters/git/run.ts";
import { loadLocalSettings, type LocalSettings } from "../run/settings.ts";
import { chooseArms, type Arm } from "./arms.ts";
import { selectCases, type BenchCase, type CaseSource } from "./case.ts";
import { conclude, type BenchReport, type Findings } from "./conclude.ts";
import { describeEstimate } from "./estimate.ts";
import type { BenchOptions } from "./options.ts";
import { openPurse, type Purse } from "./purse.ts";
import { wasReviewed, type CaseResult } from "./results.ts";
import { planCase, runCase, type Bench } from "./run-case.ts";

/** A repository has no end of commits; a manifest does. */
const DEFAULT_COUNT = 20;

/** The arms of a run with a model, once they are known to work. */
interface Crew {
  purse: Purse;
  judge: Settings | undefined;
  judgeProfiles: ModelProfiles | undefined;
  isLocal: boolean;
}

type Options = BenchOptions & { verify: boolean; onProgress: OnProgress };
type Outcome = Pick<Findings, "cases" | "spent" | "judge" | "stopped">;

/** Has every arm review every case. On abort, what is finished is returned as `incomplete`. */
export async function runBench(given: BenchOptions): Promise<BenchReport> {
  const options = { ...given, verify: given.verify ?? true, onProgress: given.onProgress ?? (() => {}) };
  const { dryRun, seed, signal, onProgress } = options;
  // Every running git listens for it, and Node takes more than ten listeners for a leak.
  if (signal) setMaxListeners(Infinity, signal);
  const local = await loadLocalSettings(options);
  const { arms, warnings } = await chooseArms(options, local);
  const crew = dryRun ? undefined : await gatherCrew(arms, local, options);

  const source = await openSource(options, local.root);
  try {
    const count = options.count ?? (options.source === "manifest" || options.cases ? undefined : DEFAULT_COUNT);
    const { cases, unavailable } = await selectCases(source, { ...options, count }, onProgress);
    onProgress({
      kind: "note",
      message: `Planning ${plural(cases.length, "change")} for ${plural(arms.length, "arm")}.`,
    });
    const plans = await pMap(cases, (each) => planCase(each, { ...options, arms }), { concurrency: 2 });
    const outcome = crew
      ? await measure({ cases, plans, arms }, crew, local, options)
      : { cases: plans, spent: NO_USAGE, judge: null, stopped: undefined };
    return conclude({
      ...outcome,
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
async function gatherCrew(arms: Arm[], local: LocalSettings, options: Options): Promise<Crew> {
  const purse = openPurse(options, local.untrustedPrices);
  const open = async (settings: Settings, onProgress?: OnProgress): Promise<ModelProfiles> =>
    (await purse.pay(settings, ({ profiles }) => Promise.resolve(profiles), onProgress)).value;

  const profileSets: ModelProfiles[] = [];
  for (const { settings, approach } of arms) {
    profileSets.push(await open(settings, approach === arms[0]?.approach ? options.onProgress : undefined));
  }
  const id = options.judge ?? profileSets[0]?.verify.id;
  // A review's cap is not meant for the judge, and its finder is never called.
  const { maxCostUsd: _cap, ...uncapped } = local.settings;
  const judge = id
    ? { ...uncapped, packing: "chunked" as const, models: { review: id, deep: id, verify: id } }
    : undefined;
  return {
    purse,
    judge,
    judgeProfiles: judge && (await open(judge)),
    isLocal: profileSets.some(({ review }) => review.small),
  };
}

async function measure(
  { cases, plans, arms }: { cases: BenchCase[]; plans: CaseResult[]; arms: Arm[] },
  { purse, judge, judgeProfiles, isLocal }: Crew,
  { learnings }: LocalSettings,
  options: Options,
): Promise<Outcome> {
  const { verify, signal, onProgress } = options;
  onProgress({ kind: "note", message: describeEstimate(plans, judgeProfiles?.verify, options.budgetUsd) });

  let done = 0;
  const onReviewed: Bench["onReviewed"] = ({ id }, { arm, attempt }) => {
    if (attempt.status === "stopped") return;
    const comments = wasReviewed(attempt) ? `, ${plural(attempt.findings.length, "comment")}` : "";
    const message = `${++done}/${cases.length * arms.length} ${id}, ${arm.name}: ${attempt.status}${comments}`;
    onProgress({ kind: "note", message });
  };
  // A model on the user's own hardware answers one call at a time.
  const concurrency = isLocal ? 1 : options.concurrency;
  const bench: Bench = { arms, learnings, verify, purse, judge, limit: pLimit(concurrency), signal, onReviewed };
  const results = await pMap(cases, (each) => runCase(each, bench), { concurrency });
  const stopped = signal?.aborted ? "interrupted" : undefined;
  return {
    cases: results,
    spent: purse.spent(),
    judge: judgeProfiles?.verify.id ?? null,
    stopped: stopped ?? (purse.isEmpty() ? "cost-cap" : undefined),
  };
}
