import type { Settings } from "../../settings/settings.ts";
import { plural } from "../../core/text.ts";
import type { CaseResult } from "./results.ts";
import { isCaughtEarly, scoreArm, trialsOf, type ArmLabel, type Score } from "./score.ts";
import { isBaseline, SIZES, type Size } from "./options.ts";
import { signTest, type Count } from "./statistics.ts";

/** With fewer changes that hold bugs, no result is a reason to change a setting. */
const MIN_CHANGES = 10;
const SIGNIFICANCE = 0.05;
/** An arm must cost at most this share of another's to count as cheaper. */
const CHEAPER = 0.8;

export interface Decision {
  size: Size | "all";
  changes: number;
  /** The arm with the most hits, and the cheapest of equals. Null without bugs. */
  leader: { arm: string; hits: Count } | null;
  /** The arm to use. Null in a dry run, and when only the baseline ran. */
  choice: ArmLabel | null;
  basis: "better" | "cheaper" | "no-difference" | "too-few" | "reach-only";
  reason: string;
}

interface Contest {
  arms: ArmLabel[];
  /** The setting as it stands: another arm must earn its place. */
  packing: Settings["packing"];
  dryRun: boolean;
}

/** A row for each size that has changes, then one for all of them. */
export function decide(cases: CaseResult[], contest: Contest): Decision[] {
  return [...SIZES, "all" as const].flatMap((size) => {
    const group = cases.filter((each) => size === "all" || each.size === size);
    return group.length > 0 ? [{ size, changes: group.length, ...decideFor(group, contest) }] : [];
  });
}

function decideFor(cases: CaseResult[], { arms, packing, dryRun }: Contest): Omit<Decision, "size" | "changes"> {
  const hitsOf = (score: Score): Count => (dryRun ? score.reached : score.caughtInFirstFive);
  // A dry run cannot know what a summary would keep.
  const indirection = ({ viaSummary }: Score): number => Number(dryRun && viaSummary);
  const scores = arms.map((arm) => scoreArm(arm, cases));
  const ranked = scores.toSorted(
    (a, b) =>
      hitsOf(b).hits - hitsOf(a).hits ||
      indirection(a) - indirection(b) ||
      unserved(a) - unserved(b) ||
      priceOf(a, scores) - priceOf(b, scores),
  );
  const [best] = ranked;
  const { hits, total } = best ? hitsOf(best) : { hits: 0, total: 0 };
  const leader = best && total > 0 ? { arm: best.name, hits: { hits, total } } : null;
  if (dryRun) return { leader, choice: null, basis: "reach-only", reason: "Reading a bug is not catching it." };

  const isSetting = ({ approach }: Score): boolean => !isBaseline(approach);
  const current = scores.find((score) => isSetting(score) && score.approach === packing) ?? scores.find(isSetting);
  if (!current) return { leader, choice: null, basis: "no-difference", reason: "No strategy was measured." };
  const { score, ...why } = challenge(current, ranked.filter(isSetting), cases);
  return { leader, choice: { name: score.name, approach: score.approach, model: score.model }, ...why };
}

function challenge(
  current: Score,
  ranked: Score[],
  cases: CaseResult[],
): Pick<Decision, "basis" | "reason"> & { score: Score } {
  const evidence = trialsOf(current, cases).filter(({ fates }) => fates.some(({ outcome }) => outcome !== "unjudged"));
  if (evidence.length < MIN_CHANGES) {
    const reason = `Too small a sample to tell: ${plural(evidence.length, "change")} with bugs, of the ${MIN_CHANGES} needed.`;
    return { score: current, basis: "too-few", reason };
  }
  for (const score of ranked) {
    const { wins, losses } = compare(score, current, cases);
    if (wins <= losses || signTest(wins, losses) >= SIGNIFICANCE) continue;
    const reason = `It beat ${current.name} on ${plural(wins, "change")} and lost on ${losses}, which is beyond chance.`;
    return { score, basis: "better", reason };
  }
  const cheaper = ranked.find(
    (score) =>
      score.caughtInFirstFive.hits >= Math.max(1, current.caughtInFirstFive.hits) &&
      unserved(score) <= unserved(current) &&
      priceOf(score, ranked) < CHEAPER * priceOf(current, ranked),
  );
  if (cheaper) {
    const saving = Math.round(100 * (1 - priceOf(cheaper, ranked) / priceOf(current, ranked)));
    const reason = `It caught no fewer than ${current.name}, for ${saving}% less.`;
    return { score: cheaper, basis: "cheaper", reason };
  }
  return { score: current, basis: "no-difference", reason: "No other strategy was clearly better or cheaper." };
}

/** Change by change, since the bugs of one change stand or fall together. */
function compare(arm: Score, rival: Score, cases: CaseResult[]): { wins: number; losses: number } {
  const catches = (score: Score, one: CaseResult): number =>
    trialsOf(score, [one]).flatMap(({ fates }) => fates.filter(isCaughtEarly)).length;
  const margins = cases.map((one) => catches(arm, one) - catches(rival, one));
  return { wins: margins.filter((margin) => margin > 0).length, losses: margins.filter((margin) => margin < 0).length };
}

function unserved({ refused, incomplete }: Score): number {
  return refused + incomplete;
}

/** Dollars when all the arms have a price, else tokens. */
export function priceOf({ perChange }: Score, all: Score[]): number {
  return (isPriced(all) ? perChange.costUsd : (perChange.inputTokens ?? 0) + (perChange.outputTokens ?? 0)) ?? 0;
}

export function isPriced(scores: Score[]): boolean {
  return scores.every(({ totalCostUsd }) => totalCostUsd !== null) && scores.some(({ totalCostUsd }) => totalCostUsd);
}
