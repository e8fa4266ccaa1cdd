import { isListed } from "../../core/finding.ts";
import type { Usage } from "../../core/report.ts";
import { addUsage, NO_USAGE } from "../../core/usage.ts";
import type { Arm } from "./arms.ts";
import {
  LOSSES,
  wasReviewed,
  WORTHS,
  type BugOutcome,
  type CaseResult,
  type Judged,
  type Loss,
  type Trial,
  type Worth,
} from "./results.ts";
import { mean, median, rateOf, sum, type Count, type Rate } from "./statistics.ts";

/** As many comments as an author can be trusted to read. */
const FIRST_COMMENTS = 5;

export type ArmLabel = Pick<Arm, "name" | "approach" | "model">;

export interface Score extends ArmLabel {
  reviews: number;
  refused: number;
  /** Reviews that failed, in whole or in part. */
  incomplete: number;
  /** Means over the changes that the arm reviewed; null if there were none, or the price is unknown. */
  perChange: Record<
    "inputTokens" | "outputTokens" | "costUsd" | "comments" | "candidates" | "verifierCalls",
    number | null
  >;
  totalCostUsd: number | null;
  /** Totals over all changes. */
  tasks: Record<string, Usage>;
  /** Changed lines that a model read. */
  coverage: Count;
  /** Whether the finder got summaries in place of some of those lines. */
  viaSummary: boolean;
  latency: { medianMs: number | null; reviews: number };
  reached: Rate;
  caught: Rate;
  caughtInFirstFive: Rate;
  /** Only controls that were reviewed to the end: a review that failed is not a quiet one. */
  controls: { changes: number; findings: number };
  losses: Record<Loss, number>;
  /** Bugs that the finder reported, whatever became of them. */
  found: Rate;
  /** Of the bugs that it found on large changes, those that got a comment. */
  keptOnLarge: Count;
  /** The judge's verdicts on the comments, and on the findings that were only listed. */
  comments: Record<Worth, number>;
  listed: Record<Worth, number>;
  /** Distinct problems worth fixing. */
  problems: { inComments: number; withListed: number; byAnyArm: number };
}

export function isCaughtEarly({ rank }: BugOutcome): boolean {
  return rank !== null && rank <= FIRST_COMMENTS;
}

export function trialsOf(arm: Pick<Arm, "name">, cases: CaseResult[]): Trial[] {
  return cases.flatMap(({ trials }) => trials.filter((trial) => trial.arm === arm.name));
}

export function scoreArm({ name, approach, model }: ArmLabel, cases: CaseResult[]): Score {
  const trials = trialsOf({ name }, cases);
  const reviewed = trials.filter(wasReviewed);
  const whole = reviewed.filter(({ status }) => status !== "incomplete");
  const controls = whole.filter(({ fates }) => fates.length === 0);
  const latencies = whole.flatMap(({ latencyMs }) => latencyMs ?? []);
  const refused = trials.filter(({ status }) => status === "refused").length;
  const { costUsd } = trials.map(({ usage }) => usage).reduce(addUsage, NO_USAGE);

  const average = (figure: (trial: Trial) => number): number | null => mean(reviewed.map(figure));
  const judged = trials.map(({ fates }) => fates.filter(({ outcome }) => outcome !== "unjudged"));
  const rate = (isHit: (fate: BugOutcome) => boolean): Rate =>
    rateOf(judged.map((fates) => ({ hits: fates.filter(isHit).length, total: fates.length })));
  const lost = (loss: Loss): number => judged.flat().filter(({ outcome }) => outcome === loss).length;
  const large = cases.filter(({ size }) => size === "large");
  const foundOnLarge = trialsOf({ name }, large).flatMap(({ fates }) => fates.filter(({ found }) => found));

  return {
    name,
    approach,
    model,
    reviews: trials.length,
    refused,
    incomplete: trials.length - refused - whole.length,
    perChange: {
      inputTokens: average(({ usage }) => usage.inputTokens),
      outputTokens: average(({ usage }) => usage.outputTokens),
      costUsd: costUsd === null ? null : average(({ usage }) => usage.costUsd ?? 0),
      comments: average(({ findings }) => findings.length),
      candidates: average(({ candidates }) => candidates),
      verifierCalls: average(({ requests }) => requests.verify ?? 0),
    },
    totalCostUsd: costUsd,
    tasks: totalByTask(trials),
    coverage: { hits: sum(trials.map((trial) => trial.linesRead)), total: sum(cases.map((each) => each.changedLines)) },
    viaSummary: trials.some(({ viaSummary }) => viaSummary),
    latency: { medianMs: median(latencies), reviews: latencies.length },
    reached: rate(({ reached }) => reached),
    caught: rate(({ outcome }) => outcome === "caught"),
    caughtInFirstFive: rate(isCaughtEarly),
    controls: { changes: controls.length, findings: sum(controls.map(({ findings }) => findings.length)) },
    losses: Object.fromEntries(LOSSES.map((loss) => [loss, lost(loss)])) as Record<Loss, number>,
    found: rate(({ found }) => found),
    keptOnLarge: {
      hits: foundOnLarge.filter(({ outcome }) => outcome === "caught").length,
      total: foundOnLarge.length,
    },
    comments: countWorths(trials.flatMap(({ findings }) => findings)),
    listed: countWorths(trials.flatMap(({ dropped }) => dropped.filter(isListed))),
    problems: {
      inComments: sum(trials.map(({ findings }) => countProblems(findings))),
      withListed: sum(trials.map((trial) => countProblems(shownBy(trial)))),
      byAnyArm: sum(cases.map((each) => countProblems(each.trials.flatMap(shownBy)))),
    },
  };
}

function totalByTask(trials: Trial[]): Record<string, Usage> {
  const totals: Record<string, Usage> = {};
  for (const [task, usage] of trials.flatMap(({ tasks }) => Object.entries(tasks))) {
    totals[task] = addUsage(totals[task] ?? NO_USAGE, usage);
  }
  return totals;
}

function shownBy({ findings, dropped }: Trial): Judged[] {
  return [...findings, ...dropped.filter(isListed)];
}

function countWorths(remarks: Judged[]): Record<Worth, number> {
  const count = (worth: Worth): number => remarks.filter(({ verdict }) => verdict?.worth === worth).length;
  return Object.fromEntries(WORTHS.map((worth) => [worth, count(worth)])) as Record<Worth, number>;
}

/** Among the remarks on one change. */
function countProblems(remarks: Judged[]): number {
  return new Set(remarks.flatMap(({ verdict }) => (verdict?.worth === "worth-fixing" ? verdict.problem : []))).size;
}
