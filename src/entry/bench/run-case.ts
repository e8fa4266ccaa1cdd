import type { LimitFunction } from "p-limit";
import { isListed } from "../../core/finding.ts";
import { messageOf } from "../../core/error.ts";
import type { Models } from "../../ports/model.ts";
import type { Source } from "../../ports/source.ts";
import type { Learning, Settings } from "../../settings/settings.ts";
import type { Arm } from "./arms.ts";
import { planArm, runArm } from "./attempt.ts";
import type { BenchBudget } from "./budget.ts";
import { withSource, type BenchCase } from "./case.ts";
import { judgeComments, matchBugs, type BugMatch, type Ruling } from "./judge.ts";
import { maskChange, type MaskedChange } from "./lookups.ts";
import { isNear, linesRead, outcomeOf } from "./outcome.ts";
import type { ArmResult, CaseResult, Judged, Remark, Verdict } from "./results.ts";

export interface Bench {
  arms: Arm[];
  learnings: Learning[];
  verify: boolean;
  budget: BenchBudget;
  /** Settings whose verifier is the judge. Undefined matches by location only. */
  judge: Settings | undefined;
  /** Shared by all cases. */
  limit: LimitFunction;
  signal: AbortSignal | undefined;
  onReviewed(id: string, result: ArmResult): void;
}

interface Rulings {
  comments: Ruling<Map<Remark, Verdict>>;
  bugs: Ruling<Partial<BugMatch>[]>;
  finished: boolean;
}

export function planCase(benchCase: BenchCase, arms: Arm[], verify: boolean): Promise<CaseResult> {
  return withSource(benchCase, async (source) => {
    const results = await Promise.all(arms.map((arm) => planArm(arm, { change: benchCase.change, source, verify })));
    return resultOf(benchCase, results, byLocation(benchCase, results));
  });
}

export function runCase(benchCase: BenchCase, bench: Bench): Promise<CaseResult> {
  const { learnings, verify, signal, judge } = bench;
  return withSource(benchCase, async (source) => {
    const results = await bench.limit.map(bench.arms, async (arm) => {
      const result = await runArm(arm, { change: benchCase.change, source, learnings, verify, signal }, bench.budget);
      bench.onReviewed(benchCase.id, result);
      return result;
    });
    const rulings = judge
      ? await byJudge(benchCase, results, source, { ...bench, judge })
      : byLocation(benchCase, results);
    return resultOf(benchCase, results, rulings);
  });
}

function byLocation({ bugs, change }: BenchCase, results: ArmResult[]): Rulings {
  const said = results.flatMap(({ findings, dropped }) => [...findings, ...dropped]);
  const matches = bugs.map((bug) => ({ remarks: new Set(said.filter((remark) => isNear(bug, remark, change.files))) }));
  return { comments: { value: new Map() }, bugs: { value: matches }, finished: !results.some(wasStopped) };
}

async function byJudge(
  { bugs, change }: BenchCase,
  results: ArmResult[],
  source: Source,
  { judge, budget, limit, signal }: Bench & { judge: Settings },
): Promise<Rulings> {
  let finished = !results.some(wasStopped);
  let masked: Promise<MaskedChange> | undefined;
  const ask = <Value>(task: (seen: MaskedChange, models: Models) => Promise<Ruling<Value>>): Promise<Ruling<Value>> =>
    limit(async () => {
      if (!finished) return { failure: "The run ended before this case was judged." };
      const seen = await (masked ??= maskChange(change, source, judge));
      const { value, cutShort } = await budget.pay(judge, (models) => task(seen, models));
      if (cutShort && "failure" in value) finished = false;
      return value;
    }).catch((error: unknown) => {
      if (signal?.aborted) finished = false;
      return { failure: messageOf(error) };
    });

  const shown = results.flatMap(({ findings, dropped }) => [...findings, ...dropped.filter(isListed)]);
  const said = results.flatMap(({ findings, dropped }) => [...findings, ...dropped]);
  const [comments, matches] = await Promise.all([
    ask((seen, models) => judgeComments(shown, seen, models)),
    ask((seen, models) => matchBugs(bugs, said, seen, models)),
  ]);
  return { comments, bugs: matches, finished };
}

function wasStopped({ status }: ArmResult): boolean {
  return status === "stopped";
}

function resultOf({ id, repo, change, bugs, extent }: BenchCase, results: ArmResult[], rulings: Rulings): CaseResult {
  const { comments, bugs: matched, finished } = rulings;
  const matchesOf = (bug: number): Set<Remark> | undefined =>
    "value" in matched ? (matched.value[bug]?.remarks ?? new Set()) : undefined;
  const judged = <Said extends Remark>(remark: Said): Said & Judged => ({
    ...remark,
    verdict: ("value" in comments && comments.value.get(remark)) || null,
    bugs: [...bugs.keys()].filter((bug) => matchesOf(bug)?.has(remark)),
  });
  return {
    id,
    repo,
    base: change.base,
    head: change.head,
    ...extent,
    finished,
    judgeFailure: "failure" in comments ? comments.failure : null,
    bugs: bugs.map((bug, index) => {
      if ("failure" in matched) return { ...bug, verdict: matched };
      const reasoning = matched.value[index]?.explanation;
      return { ...bug, verdict: reasoning === undefined ? null : { reasoning } };
    }),
    trials: results.map((result) => {
      const { files, findings, dropped, ...rest } = result;
      return {
        ...rest,
        fates: bugs.map((bug, index) => outcomeOf(bug, result, change.files, matchesOf(index))),
        linesRead: linesRead(change.files, result).filter(({ marker }) => marker !== " ").length,
        viaSummary: files.some(({ readVia }) => readVia === "summary"),
        candidates: [...findings, ...dropped].filter(({ origin }) => origin !== "check").length,
        findings: findings.map(judged),
        dropped: dropped.map(judged),
        unreadFiles: files.filter(({ unread }) => unread),
      };
    }),
  };
}
