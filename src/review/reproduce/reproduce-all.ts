import type { Guidelines } from "../../code/context/guidelines.ts";
import { unlessForgeFails } from "../../core/error.ts";
import type { Dropped, Finding } from "../../core/finding.ts";
import type { ReviewedFile } from "../../core/report.ts";
import type { FileReader } from "../../findings/follow-lines.ts";
import { withCurrentText } from "../../findings/follow.ts";
import { closeOnEvidence, type Tracked } from "../../findings/memory.ts";
import { select } from "../../findings/select.ts";
import type { Sandbox } from "../../ports/sandbox.ts";
import type { ModelSession } from "../model-session.ts";
import { factsOf } from "../plan/coverage.ts";
import { mayBeRechecked, openReader } from "../recall.ts";
import type { ChangeUnderReview, Session } from "../session.ts";
import { NO_GUIDELINES } from "../verify/verify-all.ts";
import { verifyClaim } from "../verify/verify.ts";
import { reproduce } from "./reproduce.ts";
import { runTest, testSections } from "./run-test.ts";

/** The findings that get a comment, and the minor ones for which the cap leaves room, unless a test has been tried. */
export function dueForTest(tracked: Tracked[], change: ChangeUnderReview, session: Session): Tracked[] {
  if (!session.openSandbox) return [];
  const kept = change.files.filter(({ path }) => !session.unread.has(path));
  const files = kept.map((file): ReviewedFile => ({ ...factsOf(file), outcome: "reviewed", reason: null }));
  const chosen = [session.settings.minLikelihood, 0].flatMap(
    (minLikelihood) =>
      select(tracked, files, false, { ...session, settings: { ...session.settings, minLikelihood } }).findings,
  );
  // On a pull request, every push would pay again for what could not be settled.
  const triesAgain = session.recheckAll === true || change.head === null;
  const isDue = ({ origin, reproduction }: Finding): boolean =>
    origin === "model" && (!reproduction || (triesAgain && reproduction.cause !== undefined));
  return [...new Set(chosen.filter(isDue).map(({ id }) => id))].flatMap((id) =>
    tracked.filter(({ finding, needsRecheck }) => finding.id === id && !needsRecheck),
  );
}

/** Tries to prove findings by a test. One whose test passes goes back to the verifier, which alone can drop it. */
export async function reproduceAll(
  input: { change: ChangeUnderReview; tracked: Tracked[]; guidelines: Guidelines | undefined },
  session: Session,
  models: ModelSession | undefined,
): Promise<{ tracked: Tracked[]; dropped: Dropped[] }> {
  const { change, tracked, guidelines = NO_GUIDELINES } = input;
  const sandbox = await session.sandbox();
  if (!sandbox || !models) return { tracked, dropped: [] };

  const settle = async (each: Tracked): Promise<Tracked> => {
    const reproduction = await reproduce(each.finding, sandbox, models);
    const finding = { ...each.finding, reproduction };
    const { status, test, output } = reproduction;
    if (status !== "not-reproduced" || !test || !session.verify) return { ...each, finding };

    const heading =
      "This test was written to show the claim, yet it passes. Decide whether it misses the claim or refutes it";
    const more = (maxBytes: number): string => testSections(heading, test, output, maxBytes);
    const verdict = await verifyClaim(
      { finding, lookups: [] },
      { neighbours: [], onSameFile: [finding], guidelines, more },
      models,
    );
    // A weaker proof has its notice in the message already.
    if ("finding" in verdict) return { ...each, finding: finding.proof === "confirmed" ? verdict.finding : finding };
    if (!verdict.undecided) return closeOnEvidence({ ...each, finding }, "refuted", verdict.detail);
    return { ...each, finding: { ...finding, reproduction: { ...reproduction, cause: verdict.detail } } };
  };
  const due = dueForTest(tracked, change, session);
  const settled = await models.each("reproduce", due, settle);
  return {
    tracked: tracked.map((each) => settled[due.indexOf(each)] ?? each),
    dropped: settled.flatMap(({ finding, closure }) =>
      closure ? { ...finding, reason: "ungrounded", detail: closure.reason } : [],
    ),
  };
}

/** Runs the stored tests of findings that were proven on another version, so that no model need be asked about them. */
export async function rerunTests(
  tracked: Tracked[],
  change: ChangeUnderReview,
  session: Session,
  models: ModelSession | undefined,
): Promise<Tracked[]> {
  const sandbox = await session.sandbox();
  const due = tracked.filter(
    (each) => hasTest(each) && each.provenAt !== session.head && mayBeRechecked(each, session),
  );
  if (!sandbox || due.length === 0) return tracked;
  const reader = await openReader(change, session);
  const rerun: Tracked[] = [];
  for (const each of due) {
    session.onProgress?.({ kind: "step", step: "retest", done: rerun.length, total: due.length });
    rerun.push((await recheckByTest(each, sandbox, reader, models?.signal ?? session.signal)) ?? each);
  }
  return tracked.map((each) => rerun[due.indexOf(each)] ?? each);
}

function hasTest({ finding }: Tracked): boolean {
  return finding.reproduction?.status === "reproduced";
}

/** Undefined if there is no test, or it cannot run, or it fails for another reason. */
export async function recheckByTest(
  tracked: Tracked,
  sandbox: Sandbox,
  reader: FileReader,
  signal: AbortSignal | undefined,
): Promise<Tracked | undefined> {
  const { finding, head } = tracked;
  const { test, symptom } = finding.reproduction ?? {};
  if (!test || !hasTest(tracked)) return undefined;
  const { result } = await runTest(sandbox, { test, symptom, signal });
  if (result === "unclear") return undefined;
  if (result === "passes") return closeOnEvidence(tracked, "fixed", "Its test passes now.");
  const current = await withCurrentText(finding, reader).catch(unlessForgeFails);
  return { ...tracked, finding: current ?? finding, provenAt: head, needsRecheck: false };
}
