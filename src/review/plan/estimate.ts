import type { Estimate } from "../../core/report.ts";
import { byteLength, modelTokens } from "../../core/tokens.ts";
import { addCost } from "../../core/usage.ts";
import type { TokenCounts } from "../../ports/model.ts";
import type { ExpectedCalls } from "../task.ts";
import type { Pass } from "./pass.ts";
import type { Packed } from "./strategy.ts";

/** The schema, the date and the fences. */
const OVERHEAD_BYTES = 2600;

/** The calls that a review's tasks expect to make. */
export interface Workload {
  candidatesIn(pass: Pass): number;
  finding(pass: Pass): ExpectedCalls[];
  /** All that comes after the passes, if they give this many candidates. */
  following(candidates: number): ExpectedCalls[];
}

/** What a review is expected to cost, as a whole and step by step. An unknown price counts as 0 in the steps. */
export interface Forecast extends Pick<Workload, "candidatesIn"> {
  calls(packed: Packed): ExpectedCalls[];
  estimate(packed: Packed): Estimate;
  /** What the very first call must be able to reserve. */
  openingUsd(packed: Packed): number;
  findingUsd(passes: Pass[]): number;
  followingUsd(candidates: number): number;
  /** What a finder must leave unreserved, so that this many candidates can still be verified. */
  keepBackUsd(candidates: number): number;
}

export function createForecast(workload: Workload): Forecast {
  const candidatesIn = (pass: Pass): number => workload.candidatesIn(pass);
  const candidatesOf = (passes: Pass[]): number => passes.reduce((sum, pass) => sum + candidatesIn(pass), 0);
  const reading = ({ passes, preparation = [] }: Packed): ExpectedCalls[] => [
    ...preparation,
    ...passes.flatMap((pass) => workload.finding(pass)),
  ];
  const calls = (packed: Packed): ExpectedCalls[] =>
    [...reading(packed), ...workload.following(candidatesOf(packed.passes))].filter(({ count }) => count > 0);
  const keepBackUsd = (candidates: number): number => {
    const following = workload.following(candidates);
    // However few they are, one call must be able to reserve its worst case.
    return Math.max(usdOf(following), ...following.map(reservationUsd));
  };

  const estimate = (packed: Packed): Estimate => {
    const all = calls(packed);
    const sum = (tokens: keyof TokenCounts): number =>
      Math.round(all.reduce((total, each) => total + each.count * (tokensOf(each)[tokens] ?? 0), 0));
    const costUsd = all.map(costOf).reduce(addCost, 0);
    // The tightest moment: all else is spent, and the call with the most to reserve beyond its cost is yet to be made.
    const marginUsd = reading(packed).reduce(
      (most, each) => Math.max(most, reservationUsd(each) - usdOf([{ ...each, count: Math.min(1, each.count) }])),
      0,
    );
    const neededUsd =
      all.length > 0 ? usdOf(reading(packed)) + marginUsd + keepBackUsd(candidatesOf(packed.passes)) : 0;
    const smallestCapUsd = costUsd === null ? null : neededUsd;
    return { inputTokens: sum("inputTokens"), outputTokens: sum("outputTokens"), costUsd, smallestCapUsd };
  };

  const openingUsd = ({ passes: [first] }: Packed): number => {
    const [opening] = first ? workload.finding(first) : [];
    return first && opening ? reservationUsd(opening) + keepBackUsd(candidatesIn(first)) : 0;
  };
  return {
    calls,
    estimate,
    openingUsd,
    candidatesIn,
    findingUsd: (passes) => usdOf(passes.flatMap((pass) => workload.finding(pass))),
    followingUsd: (candidates) => usdOf(workload.following(candidates)),
    keepBackUsd,
  };
}

function tokensOf({ task, inputBytes, cachedBytes = 0, outputTokens }: ExpectedCalls): TokenCounts {
  return {
    inputTokens: modelTokens(byteLength(task.system) + inputBytes),
    cacheReadTokens: modelTokens(cachedBytes),
    outputTokens: Math.ceil(Math.min(outputTokens, task.output.wanted)),
  };
}

function costOf(calls: ExpectedCalls): number | null {
  const { price } = calls.task.model;
  return price ? calls.count * price.costUsd(tokensOf(calls)) : null;
}

function usdOf(calls: ExpectedCalls[]): number {
  return calls.reduce((usd, each) => usd + (costOf(each) ?? 0), 0);
}

function reservationUsd({ task, inputBytes }: ExpectedCalls): number {
  return task.model.price?.worstCaseUsd(byteLength(task.system) + inputBytes + OVERHEAD_BYTES, task.output.floor) ?? 0;
}
