import type { Usage } from "../../core/report.ts";
import { finderRole, type Settings } from "../../settings/settings.ts";
import { plural } from "../../core/text.ts";
import { VERSION } from "../../core/version.ts";
import type { Warning } from "../../core/warning.ts";
import { decide, type Decision } from "./decide.ts";
import { isBaseline, type BenchOptions } from "./options.ts";
import type { CaseResult } from "./results.ts";
import { scoreArm, type ArmLabel, type Score } from "./score.ts";
import type { Selected } from "./case.ts";

/** The result of a run, and its JSON as it stands. */
export interface BenchReport {
  version: 1;
  reticle: string;
  /** `incomplete`: a case is missing or unfinished, a review failed, or the judge did. */
  status: "complete" | "incomplete";
  dryRun: boolean;
  source: { kind: BenchOptions["source"]; description: string; seed: string };
  /** Null when catches are by location only. */
  judge: string | null;
  /** What was scored. */
  sample: { changes: number; bugs: number; controls: number };
  /** By this run, the judge included. Replayed calls are free. */
  spent: Usage;
  arms: Score[];
  decisions: Decision[];
  recommended: Partial<Pick<Settings, "packing" | "models">> | null;
  warnings: Warning[];
  caveats: string[];
  cases: CaseResult[];
}

interface Run extends Pick<BenchReport, "source" | "judge" | "spent" | "cases" | "warnings" | "dryRun"> {
  arms: ArmLabel[];
  settings: Settings;
  unavailable: Selected["unavailable"];
  /** Why any unfinished cases are so. */
  stopped: "interrupted" | "cost-cap";
}

export function conclude(run: Run): BenchReport {
  const { source, judge, spent, cases, dryRun, settings } = run;
  const scored = cases.filter(({ finished }) => finished);
  const arms = run.arms.map((arm) => scoreArm(arm, scored));
  const decisions = decide(scored, { arms, packing: settings.packing, dryRun });
  const faults = [
    ...run.unavailable.map(({ id, reason }) => ({ code: "unavailable", message: `${id} was left out: ${reason}` })),
    ...unfinishedWarnings(run),
    ...scored.flatMap(unjudgedWarnings),
    ...failureWarnings(scored),
  ];
  const sample = {
    changes: scored.length,
    bugs: arms[0]?.caught.total ?? 0,
    controls: scored.filter(({ bugs }) => bugs.length === 0).length,
  };
  return {
    version: 1,
    reticle: VERSION,
    status: faults.length > 0 ? "incomplete" : "complete",
    dryRun,
    source,
    judge,
    sample,
    spent,
    arms,
    decisions,
    recommended: recommend(decisions, arms, settings),
    warnings: [
      ...faults,
      ...accountingWarnings(cases),
      ...new Map(run.warnings.map((warning) => [warning.message, warning])).values(),
    ],
    caveats: caveatsFor(run, sample.bugs, arms),
    cases,
  };
}

function recommend(decisions: Decision[], arms: Score[], settings: Settings): BenchReport["recommended"] {
  const choice = decisions.find(({ size }) => size === "all")?.choice;
  if (!choice || isBaseline(choice.approach)) return null;
  const { approach: packing, model } = choice;
  if (model === null || arms.every((arm) => arm.model === model)) return { packing };
  return { packing, models: { [finderRole(settings)]: model } };
}

function unfinishedWarnings({ cases, stopped }: Run): Warning[] {
  const unfinished = cases.filter(({ finished }) => !finished).length;
  if (unfinished === 0) return [];
  const cause = stopped === "cost-cap" ? "The run reached --max-cost-usd" : "The run was interrupted";
  const effect = `with ${unfinished} of ${plural(cases.length, "change")} unfinished and not scored`;
  return [{ code: stopped, message: `${cause}, ${effect}. Run it again to resume: cached replies are free.` }];
}

function unjudgedWarnings({ id, bugs: [bug], judgeFailure }: CaseResult): Warning[] {
  const failures = { bugs: bug?.verdict && "failure" in bug.verdict && bug.verdict.failure, comments: judgeFailure };
  return Object.entries(failures).flatMap(([what, failure]) =>
    failure
      ? { code: "unjudged", message: `${id}: its ${what} count for no arm, as the judge failed. ${failure}` }
      : [],
  );
}

function failureWarnings(cases: CaseResult[]): Warning[] {
  const failed = cases.flatMap(({ id, trials }) =>
    trials.filter(({ status }) => status === "failed" || status === "incomplete").map((trial) => ({ id, ...trial })),
  );
  return failed.slice(0, 1).map(({ id, arm, warnings }) => {
    const example = `The first was ${arm} on ${id}: ${warnings[0]?.message ?? "see the JSON."}`;
    const count = `${plural(failed.length, "review")} failed in whole or in part`;
    return { code: "incomplete", message: `${count}, and what they missed counts as missed. ${example}` };
  });
}

/** What single reviews said that bears on the figures, or on resuming. */
function accountingWarnings(cases: CaseResult[]): Warning[] {
  const warnings = cases.flatMap(({ trials }) => trials.flatMap((trial) => trial.warnings));
  const unmeasured = warnings.filter(({ code }) => code === "usage-unknown").length;
  const message = `In ${plural(unmeasured, "review")} a call came back without token counts. Its cost is taken at the most that it could have been.`;
  return [
    ...(unmeasured > 0 ? [{ code: "usage-unknown", message }] : []),
    ...warnings.filter(({ code }) => code === "cache-unwritable").slice(0, 1),
  ];
}

function caveatsFor({ source, judge, dryRun }: Run, bugs: number, arms: Score[]): string[] {
  const rates = arms.map((arm) => (dryRun ? arm.reached : arm.caughtInFirstFive));
  const widthPoints = Math.round(100 * Math.max(...rates.map(({ low, high }) => high - low)));
  return [
    `With ${plural(bugs, "bug")}, an interval is up to ${widthPoints} points wide. ` +
      "The sample is too small to tell arms apart by a gap much smaller than that.",
    source.kind === "seeded"
      ? "Planted bugs are not real ones. They are simpler, a compiler would catch some, and a few may be harmless."
      : "Labels are not exhaustive, so a finding on a control may be true. A model may have seen a public fix in training.",
    dryRun
      ? "Estimated tokens are not a bill: they come from byte counts and typical replies."
      : "Estimated tokens are not a bill. These are the endpoint's counts at known prices, replayed calls included.",
    "The result holds for these models and these repositories only.",
    ...(judge === null ? [] : ["The verdicts are those of a model, which may favour its own words."]),
    ...(judge === null && !dryRun ? ["Without a judge any comment near a bug counts as a catch, which flatters."] : []),
  ];
}
