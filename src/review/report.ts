import type { Change } from "../core/change.ts";
import type { Dropped } from "../core/finding.ts";
import type { ClosedFinding, PassSummary, Review, ReviewedFile, Usage } from "../core/report.ts";
import { plural } from "../core/text.ts";
import { NO_USAGE } from "../core/usage.ts";
import type { Warning } from "../core/warning.ts";
import { closedOf, isOpen, isOver, type LastReview, type Memory } from "../findings/memory.ts";
import { asHidden } from "../findings/policy.ts";
import { select } from "../findings/select.ts";
import { idleStrategy, type Settings, type Strategy } from "../settings/settings.ts";
import { factsOf } from "./plan/coverage.ts";
import { byPath, findNewlyIncluded } from "./scope.ts";
import type { Session } from "./session.ts";

/** What only one run knows, and memory does not keep. */
export interface Work {
  /** Those of its scope. */
  files: ReviewedFile[];
  since: string | null;
  dropped: Dropped[];
  passes: PassSummary[];
  packing: Strategy;
  usage: Usage;
  /** The endpoint turned the run away for want of a key. */
  keyWanted?: boolean;
  /** The memory that it started from. */
  before: Memory;
}

/** For a report of what is remembered, with nothing read. */
export function noWork(before: Memory, settings: Settings): Work {
  const since = before.lastReview?.head ?? null;
  return { files: [], since, dropped: [], passes: [], packing: idleStrategy(settings), usage: { ...NO_USAGE }, before };
}

/** The one report, of the whole change. Each of `gaps` is a reason that the caller knows why it is not finished. */
export function buildReport(
  change: Change,
  memory: Memory,
  work: Work,
  session: Session,
  gaps: Warning[] = [],
): Review {
  const last = memory.lastReview;
  const files = describeWholeDiff(change, last, work, session);
  const unfinished = gaps.length > 0 || (last?.pending.some(({ unread }) => !unread) ?? false);
  const { findings, dropped, status, gate } = select(memory.findings, files, unfinished, session);
  return {
    version: 1,
    status,
    change: { base: change.base, head: change.head, since: work.since, label: change.label },
    summary: last?.summary ?? "",
    findings,
    dropped: [...dropped, ...work.dropped],
    closed: listClosed(memory, work.before),
    files,
    passes: work.passes,
    packing: work.packing,
    models: last?.models ?? null,
    usage: work.usage,
    gate,
    warnings: [...gaps, ...recheckWarnings(memory, session), ...(last?.warnings ?? [])],
  };
}

/** A file that this run did not read counts as reviewed only if memory knows of nothing that kept it from being read. */
function describeWholeDiff(change: Change, last: LastReview | undefined, work: Work, session: Session): ReviewedFile[] {
  const readNow = byPath(work.files);
  const pending = byPath(last?.pending.filter(({ unread }) => unread) ?? []);
  const isNewlyIncluded = findNewlyIncluded(last, session);
  return change.files.map((file): ReviewedFile => {
    const { path } = file;
    const facts = factsOf(file);
    const unread = readNow.get(path) ?? session.unread.get(path) ?? pending.get(path)?.unread;
    if (unread) return { ...facts, ...unread, ...facts };
    if (isNewlyIncluded(path)) return { ...facts, outcome: "skipped", reason: "not-yet-read" };
    return { ...facts, outcome: "reviewed", reason: null };
  });
}

function listClosed({ findings }: Memory, before: Memory): ClosedFinding[] {
  const longOver = new Set(before.findings.filter(isOver).map(({ finding }) => finding.id));
  return closedOf(findings).filter(({ id }) => !longOver.has(id));
}

function recheckWarnings({ findings }: Memory, session: Session): Warning[] {
  const count = findings.filter((each) => isOpen(each) && each.needsRecheck && !asHidden(each.finding, session)).length;
  const message = `${plural(count, "earlier finding")} could not be checked against the new code, and will be by the next run.`;
  return count > 0 ? [{ code: "recheck", message }] : [];
}
