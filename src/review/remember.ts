import type { Change } from "../core/change.ts";
import { unlessForgeFails } from "../core/error.ts";
import type { Dropped } from "../core/finding.ts";
import type { Unread } from "../core/report.ts";
import { clip, shortHash } from "../core/text.ts";
import type { Warning } from "../core/warning.ts";
import { landmarksOf } from "../findings/follow.ts";
import { hasStatus, type LastReview, type Tracked } from "../findings/memory.ts";
import { matchingLearning } from "../findings/policy.ts";
import { statusOf } from "../findings/select.ts";
import { oversizedPaths } from "../report/coverage.ts";
import { describeLearned } from "../report/wording.ts";
import type { Learning } from "../settings/settings.ts";
import { hashLearning } from "../settings/learnings.ts";
import type { Checked } from "./checks/check-change.ts";
import { relevantFacts } from "./facts.ts";
import type { Found } from "./find/read-scope.ts";
import type { ModelSession } from "./model-session.ts";
import { modelsUsed } from "./plan/describe.ts";
import { openReader } from "./recall.ts";
import { hashFolders, hashSettings, pathKey, type Scope } from "./scope.ts";
import type { Session } from "./session.ts";
import { binarySourceWarnings, faultWarnings, modelWarnings, noModelWarning, skippedWarnings } from "./warnings.ts";

const MAX_SUMMARY_LENGTH = 1500;
const MAX_HIDDEN = 10;
const MAX_HIDDEN_LENGTH = 700;

interface Results {
  change: Change;
  scope: Scope;
  found: Found;
  checked: Checked;
  dropped: Dropped[];
  warnings: Warning[];
}

/** What the next run must know of this one, and what it takes to report this one again without a model. */
export function rememberReview(
  results: Results,
  before: LastReview | undefined,
  session: Session,
  models: ModelSession | undefined,
): LastReview {
  const { change, scope, found, dropped } = results;
  const continued = scope.since === null ? undefined : before;
  const pending = pendingAfter(results);
  const learned = dropped.filter(({ reason }) => reason === "learned");
  const hiders = dropped.flatMap((candidate) => possibleHiders(candidate, session));
  const wasRead = models !== undefined && found.passes.length > 0;
  // A rerun with nothing to add leaves the summary as it is.
  const isIdle = before?.pending.length === 0 && pending.length === 0 && !wasRead && continued !== undefined;
  const reading = isIdle
    ? before
    : {
        since: scope.since,
        passes: found.passes.length,
        oversized: oversizedPaths(found.passes),
        models: wasRead ? modelsUsed(models.profiles, session.settings) : (before?.models ?? null),
        warnings: warningsOf(results, pending, session, wasRead ? models : undefined),
      };
  return {
    ...reading,
    head: session.head,
    base: change.base,
    settingsHash: hashSettings(session),
    folders: hashFolders(session),
    pending,
    excluded: [...session.unread].flatMap(([path, { outcome }]) => (outcome === "excluded" ? pathKey(path) : [])),
    suppressed: [...new Set([...(continued?.suppressed ?? []), ...learned.map(hashCandidate)])],
    suppressedBy: [...new Set([...(continued?.suppressedBy ?? []), ...hiders.map(hashLearning)])],
    hidden: listHidden(continued?.hidden, dropped),
    overflow: "none",
    // A summary of the latest push says little about the whole change.
    summary: clip(continued?.summary || found.summary || (before?.summary ?? ""), MAX_SUMMARY_LENGTH),
  };
}

/** The verifier may have gone by a fact without naming it, so each that it was shown counts. */
function possibleHiders(candidate: Dropped, { learnings }: Session): Learning[] {
  if (candidate.reason !== "learned" && candidate.reason !== "ungrounded") return [];
  const phrase = candidate.reason === "learned" && matchingLearning(candidate, learnings);
  return phrase ? [phrase] : relevantFacts(learnings, [candidate]);
}

/** The latest few sentences that say which learning hid what. */
export function listHidden(earlier: string[] | undefined, dropped: Dropped[]): string[] {
  const sentences = describeLearned(dropped).map((sentence) => clip(sentence, MAX_HIDDEN_LENGTH));
  return [...new Set([...(earlier ?? []), ...sentences])].slice(-MAX_HIDDEN);
}

export function hashCandidate({ path = "", ruleId = "", title }: Dropped): string {
  return shortHash(path, ruleId, title);
}

/** The files that the next run must read again, even on the same version. */
function pendingAfter({ found, checked, dropped }: Results): LastReview["pending"] {
  const undecided = dropped.filter((candidate) => candidate.undecided).map(({ path }) => path);
  const unsettled = new Set([...undecided, ...found.unfinished]);
  const paths = new Set<string | undefined>(found.files.map(({ path }) => path));
  // A failure that names none of the files may concern any of them.
  const concernsAll = checked.faults.length > 0 || undecided.some((path) => !paths.has(path));
  return found.files.flatMap(({ path, outcome, reason }): LastReview["pending"] => {
    const isSettled = !concernsAll && !unsettled.has(path);
    if (outcome === "failed" || outcome === "skipped") {
      return [{ path, unread: { outcome, reason } as Unread }, ...(isSettled ? [] : [{ path }])];
    }
    return isSettled ? [] : [{ path }];
  });
}

function warningsOf(
  { change, found, checked, dropped, warnings }: Results,
  pending: LastReview["pending"],
  { settings, verify, download }: Session,
  models: ModelSession | undefined,
): Warning[] {
  const isCutShort = pending.some(({ unread }) => !unread) || statusOf(found.files, settings) === "incomplete";
  const stopped = isCutShort ? models?.whyStopped() : undefined;
  return [
    ...(found.files.some(({ reason }) => reason === "no-model") ? [noModelWarning(settings, Boolean(download))] : []),
    ...(stopped === undefined ? [] : [{ code: "interrupted", message: stopped }]),
    ...faultWarnings([...found.faults, ...checked.faults], dropped),
    ...skippedWarnings(found.files, settings),
    ...binarySourceWarnings(found.files),
    ...(models ? [...modelWarnings(models.profiles, verify), ...models.warnings()] : []),
    ...change.warnings,
    ...found.warnings,
    ...warnings,
  ];
}

/** A working tree has no history, so the next run can tell only from these whether a finding's code has changed. */
export async function withFileHashes(tracked: Tracked[], change: Change, session: Session): Promise<Tracked[]> {
  if (change.head !== null || tracked.length === 0) return tracked;
  const reader = await openReader(change, session);
  const hashed = async (each: Tracked): Promise<Tracked> =>
    hasStatus(each, "fixed") || each.head !== session.head
      ? each
      : { ...each, ...(await landmarksOf(each.finding, reader).catch(unlessForgeFails)) };
  return Promise.all(tracked.map(hashed));
}
