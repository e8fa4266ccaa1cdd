import { renderDiff } from "../../code/diff/render.ts";
import type { Dropped } from "../../core/finding.ts";
import { fitBytes, joinSections, section } from "../../core/fence.ts";
import type { PassSummary, ReviewedFile } from "../../core/report.ts";
import type { Warning } from "../../core/warning.ts";
import { isSerious } from "../../findings/policy.ts";
import { idleStrategy, type Strategy } from "../../settings/settings.ts";
import type { ModelSession } from "../model-session.ts";
import { refusalUnderCap } from "../plan/cost-cap.ts";
import { describeFiles } from "../plan/coverage.ts";
import { describePlan, planInputOf, type Recalled } from "../plan/describe.ts";
import { summarisePass, type LeftOut } from "../plan/pass.ts";
import { leftOutByTriage, makePlan, type PlanInput } from "../plan/review-plan.ts";
import { byPath } from "../scope.ts";
import type { Session } from "../session.ts";
import { find } from "./find.ts";
import { locate, type Claim, type LocateJob } from "./locate.ts";
import { QUOTE_AGAIN } from "./prompt.ts";
import type { Candidate } from "./reply.ts";
import type { FinderTask } from "./task.ts";

const MAX_REQUOTED_DIFF_BYTES = 40_000;

/** What the finder made of a scope. */
export interface Found {
  summary: string;
  claims: Claim[];
  /** The candidates that could not be read or placed. */
  dropped: Dropped[];
  files: ReviewedFile[];
  /** The paths of files whose reading broke off. */
  unfinished: string[];
  passes: PassSummary[];
  packing: Strategy;
  guidelines: FinderTask["guidelines"] | undefined;
  faults: string[];
  warnings: Warning[];
}

/** Plan → find → locate. Rejects, before any call, if the cap forbids the plan. */
export async function readScope(
  recalled: Recalled,
  session: Session,
  models: ModelSession | undefined,
): Promise<Found> {
  const unmasked = planInputOf(recalled, session);
  const { change, unread, settings } = unmasked;
  const kept = change.files.filter(({ path }) => !unread.has(path));
  if (!models || kept.length === 0) return readNothing(unmasked);

  const masked = byPath(await models.mask(kept));
  const files = change.files.map((file) => masked.get(file.path) ?? file);
  const { source, profiles } = models;
  const input = { ...unmasked, change: { ...models.change, since: change.since, files }, source, profiles };
  const plan = await makePlan(input);
  const refusal = refusalUnderCap(plan, input);
  if (refusal) throw refusal;
  models.onProgress({ kind: "planned", plan: describePlan(plan, input) });

  const { packing, finder, forecast } = plan;
  // What a strategy prepares is worth nothing unless the finder can still be paid to read it.
  const prepared = await packing.prepare?.(plan.packInput, models, forecast.openingUsd(packing));
  const { passes } = prepared ?? packing;
  const leftOut = [...plan.leftOut, ...(prepared ?? packing).leftOut];
  const partial = leftOut.some(({ why }) => why.outcome === "skipped");
  const result = await find({ passes, partial, task: finder, forecast, models });
  const located = await locateAll(result.candidates, finder, session, models);

  const unreadable = result.malformed.map((entry): Dropped => ({ ...entry, undecided: true }));
  return {
    summary: result.summary,
    claims: located.filter((each) => "finding" in each),
    dropped: [...located.filter((each) => "reason" in each), ...unreadable].map(({ undecided, ...entry }) =>
      undecided && (entry.reason === "unverified" || isSerious(entry, settings)) ? { ...entry, undecided } : entry,
    ),
    files: describeFiles(change.files, {
      ...result,
      leftOut: [...leftOut, ...result.leftOut],
      readVia: packing.readVia,
    }),
    unfinished: result.unfinished,
    passes: passes.map(summarisePass),
    packing: packing.strategy,
    guidelines: finder.guidelines,
    faults: [...(prepared?.faults ?? []), ...result.faults],
    warnings: [...plan.warnings, ...(prepared?.warnings ?? [])],
  };
}

function readNothing({ change, unread, settings }: Omit<PlanInput, "profiles">): Found {
  const kept = change.files.filter(({ path }) => !unread.has(path));
  const noModel = kept.map((diff): LeftOut => ({ diff, why: { outcome: "skipped", reason: "no-model" } }));
  return {
    summary: "",
    claims: [],
    dropped: [],
    files: describeFiles(change.files, { read: [], leftOut: [...leftOutByTriage(change.files, unread), ...noModel] }),
    unfinished: [],
    passes: [],
    packing: idleStrategy(settings),
    guidelines: undefined,
    faults: [],
    warnings: [],
  };
}

/** A serious candidate whose quote nearly fits, or fits in several places, is put to the finder once more. */
async function locateAll(
  candidates: Candidate[],
  task: FinderTask,
  { unread, settings, signal }: Session,
  models: ModelSession,
): Promise<(Claim | Dropped)[]> {
  const { codebase, change } = models;
  const isExcluded = (path: string): boolean => unread.get(path)?.outcome === "excluded";
  const job: LocateJob = { codebase, files: change.files, isExcluded, signal };
  const askAgain = async (candidate: Candidate, { detail }: Dropped): Promise<Claim | undefined> => {
    const diffs = change.files.filter(({ path }) => path.endsWith(candidate.path) || candidate.path.endsWith(path));
    const maxBytes = Math.min(MAX_REQUOTED_DIFF_BYTES, task.maxDiffBytes);
    const user = joinSections([
      section("The change to review", "diff", fitBytes(diffs.map(renderDiff).join("\n"), maxBytes)),
      section("Your finding, and what was wrong", "finding", `${JSON.stringify(candidate)}\n${detail}`),
      QUOTE_AGAIN,
    ]);
    const reply = await models.ask(task, { shared: task.shared({ overview: true }), user });
    const answers = reply.ok ? reply.value.candidates : [];
    const same = answers.length === 1 ? answers[0] : answers.find(({ title }) => title === candidate.title);
    if (!same) return undefined;
    // Only the place is asked for: a second answer must not talk the claim down.
    const { path, side, startLine, endLine, quote, suggestion } = same;
    const [again] = await locate([{ ...candidate, path, side, startLine, endLine, quote, suggestion }], job);
    return again && "finding" in again ? again : undefined;
  };
  const results = await locate(candidates, job);
  return Promise.all(
    results.map(async (result, index) => {
      const candidate = candidates[index];
      const isDue = "reason" in result && result.reason === "unlocated" && result.undecided && candidate;
      return (isDue && isSerious(candidate, settings) && (await askAgain(candidate, result))) || result;
    }),
  );
}
