import type { LimitFunction } from "p-limit";
import { messageOf } from "../../core/error.ts";
import type { Learning, Settings } from "../../settings/settings.ts";
import type { Source } from "../../ports/source.ts";
import type { Arm } from "./arms.ts";
import { planArm, runArm, type Outing } from "./attempt.ts";
import { extentOf, withSource, type BenchCase, type Bug } from "./case.ts";
import { fateOf, remarksNear, countLinesRead } from "./outcome.ts";
import { judgeBug } from "./judge.ts";
import type { Purse } from "./purse.ts";
import type { CaseResult, JudgedBug, Remark, Trial } from "./results.ts";
import { sizeOf } from "./options.ts";

export interface Bench {
  arms: Arm[];
  learnings: Learning[];
  verify: boolean;
  purse: Purse;
  /** Settings whose verifier is the judge. Undefined matches by location only. */
  judge: Settings | undefined;
  /** Shared by all cases. */
  limit: LimitFunction;
  signal: AbortSignal | undefined;
  onReviewed(benchCase: BenchCase, outing: Outing): void;
}

interface Assessment {
  bug: JudgedBug;
  /** Undefined when the judge could not say. */
  matches: Set<Remark> | undefined;
  cutShort?: boolean;
}

export function planCase(benchCase: BenchCase, { arms, verify }: Pick<Bench, "arms" | "verify">): Promise<CaseResult> {
  return withSource(benchCase, async (source) => {
    const outings = await Promise.all(arms.map((arm) => planArm(arm, { change: benchCase.change, source, verify })));
    const assessments = benchCase.bugs.map((bug) => ({ bug: { ...bug, verdict: null }, matches: new Set<Remark>() }));
    return resultOf(benchCase, outings, assessments);
  });
}

export function runCase(benchCase: BenchCase, bench: Bench): Promise<CaseResult> {
  const { change, bugs } = benchCase;
  const { learnings, verify, signal, purse } = bench;
  return withSource(benchCase, async (source) => {
    const outings = await bench.limit.map(bench.arms, async (arm) => {
      const outing = await runArm(arm, { change, source, learnings, verify, signal }, purse);
      bench.onReviewed(benchCase, outing);
      return outing;
    });
    const assessments = await bench.limit.map(bugs, (bug) => {
      const near = outings.flatMap(({ attempt }) => remarksNear(bug, attempt, change.files, !!bench.judge));
      return assess(bug, near, source, bench, outings.some(wasStopped));
    });
    return resultOf(benchCase, outings, assessments);
  });
}

async function assess(bug: Bug, near: Remark[], source: Source, bench: Bench, stopped: boolean): Promise<Assessment> {
  const { judge, purse, signal } = bench;
  if (!judge || near.length === 0) return { bug: { ...bug, verdict: null }, matches: new Set(near) };
  const unjudged = (failure: string): Assessment => ({ bug: { ...bug, verdict: { failure } }, matches: undefined });
  if (stopped) return unjudged("The run ended before this case was judged.");
  try {
    const { value, cutShort } = await purse.pay(judge, (models) => judgeBug(bug, near, source, models));
    if ("failure" in value) return { ...unjudged(value.failure), cutShort };
    return { bug: { ...bug, verdict: { reasoning: value.reasoning } }, matches: value.matches };
  } catch (error) {
    return { ...unjudged(messageOf(error)), cutShort: signal?.aborted };
  }
}

function wasStopped({ attempt }: Outing): boolean {
  return attempt.status === "stopped";
}

function resultOf({ id, repo, change }: BenchCase, outings: Outing[], assessments: Assessment[]): CaseResult {
  const trialOf = ({ arm, attempt, expense }: Outing): Trial => {
    const { files, ...said } = attempt;
    return {
      arm: arm.name,
      fates: assessments.map(({ bug, matches }) => fateOf(bug, attempt, change.files, matches)),
      ...expense,
      linesRead: countLinesRead(change.files, files),
      viaSummary: files.some(({ readVia }) => readVia === "summary"),
      candidates: [...attempt.findings, ...attempt.dropped].filter(({ origin }) => origin !== "check").length,
      ...said,
      unreadFiles: files.filter(({ unread }) => unread),
    };
  };
  return {
    id,
    repo,
    base: change.base,
    head: change.head,
    ...extentOf(change.files),
    size: sizeOf(change.files.length),
    finished: !outings.some(wasStopped) && !assessments.some(({ cutShort }) => cutShort),
    bugs: assessments.map(({ bug }) => bug),
    trials: outings.map(trialOf),
  };
}
