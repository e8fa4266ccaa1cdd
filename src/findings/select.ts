import { languageOf } from "../code/syntax/languages.ts";
import { byImportance, isAtLeast, type Dropped, type Finding } from "../core/finding.ts";
import type { Gate, ReviewedFile, ReviewStatus, SkippedReason } from "../core/report.ts";
import { plural } from "../core/text.ts";
import { DEFAULT_LIMITS, type Settings } from "../settings/settings.ts";
import { isOpen, mostImportantFirst, type Tracked } from "./memory.ts";
import { asHidden, failsGate, type Policy } from "./policy.ts";

const MAX_GROWN_CAP = 20;
/** The cap grows from here, and doubles each time the change becomes four times as large. */
const ORDINARY_CHANGE_LINES = 400;
const LINES_A_FILE = 10;

export interface Selection {
  /** Those that get a comment, most important first. */
  findings: Finding[];
  /** Open findings without one: past the cap, minor, or hidden by today's settings. */
  dropped: Dropped[];
  status: ReviewStatus;
  gate: Gate;
}

/** Decides all that a reader sees of the tracked findings. `unfinished`: something besides a file is left undecided. */
export function select(tracked: Tracked[], files: ReviewedFile[], unfinished: boolean, policy: Policy): Selection {
  const { settings } = policy;
  const hidden: Dropped[] = [];
  const standing: Tracked[] = [];
  for (const each of tracked.filter(isOpen)) {
    const dropped = asHidden(each.finding, policy);
    if (dropped) hidden.push(dropped);
    else
      standing.push(settings.ranking === "model" ? each : { ...each, finding: { ...each.finding, likelihood: null } });
  }

  const cap = capFor(
    files.filter(({ outcome }) => outcome !== "excluded"),
    settings,
  );
  const minor = standing.filter(({ finding, placement }) => placement !== "posted" && isMinor(finding, settings));
  const worthwhile = standing.filter((each) => !minor.includes(each));
  const placed = fillPlaces(worthwhile, cap, settings);
  const overCap = worthwhile.filter((each) => !placed.includes(each));
  const listed = (some: Tracked[], reason: Dropped["reason"], detail: string): Dropped[] =>
    mostImportantFirst(some).map((finding) => ({ ...finding, reason, detail }));

  const isUnsettled = unfinished || standing.some(({ needsRecheck }) => needsRecheck);
  const status = isUnsettled ? "incomplete" : statusOf(files, settings);
  return {
    findings: mostImportantFirst(placed),
    dropped: [
      ...listed(overCap, "over-cap", `Beyond maxFindings (${cap}).`),
      ...listed(minor, "minor", `Its likelihood is below minLikelihood (${settings.minLikelihood}).`),
      ...hidden,
    ],
    status,
    gate: judgeGate(mostImportantFirst(standing), files, status, settings),
  };
}

export function capFor(files: { additions: number; deletions: number }[], { maxFindings, ranking }: Settings): number {
  if (maxFindings !== undefined || ranking === "severity") return maxFindings ?? DEFAULT_LIMITS.maxFindings;
  const lines = files.reduce((sum, { additions, deletions }) => sum + additions + deletions + LINES_A_FILE, 0);
  const grown = Math.floor(DEFAULT_LIMITS.maxFindings * Math.sqrt(lines / ORDINARY_CHANGE_LINES));
  return Math.min(MAX_GROWN_CAP, Math.max(DEFAULT_LIMITS.maxFindings, grown));
}

export function mayBeMinor({ severity, origin, reproduction }: Finding): boolean {
  return origin === "model" && !isAtLeast(severity, "high") && reproduction?.status !== "reproduced";
}

function isMinor(finding: Finding, { minLikelihood }: Settings): boolean {
  return mayBeMinor(finding) && (finding.likelihood ?? 1) < minLikelihood;
}

/**
 * A posted finding keeps its place. While the places are full only serious findings are added, at most `cap` in a run,
 * and one that was held back once waits for a free place, so that a rerun stays silent.
 */
function fillPlaces(candidates: Tracked[], cap: number, { minLikelihood }: Settings): Tracked[] {
  const isRanked = candidates.some(({ finding }) => finding.likelihood !== null);
  const worth = ({ finding }: Tracked): number =>
    finding.likelihood ?? (isRanked && mayBeMinor(finding) ? minLikelihood : 1);
  const posted = candidates.filter(({ placement }) => placement === "posted");
  const waiting = candidates.filter(({ placement }) => placement !== "posted");

  const added: Tracked[] = [];
  for (const each of waiting.sort((a, b) => worth(b) - worth(a) || byImportance(a.finding, b.finding))) {
    const isUrgent = each.placement !== "held" && isAtLeast(each.finding.severity, "high");
    if (added.length + (isUrgent ? 0 : posted.length) < cap) added.push(each);
  }
  return [...posted, ...added];
}

/** A review is merely limited only by what the user chose or, without a gate, by a limit of ours. */
export function statusOf(files: ReviewedFile[], settings: Settings): ReviewStatus {
  const isUnwanted = ({ outcome, reason }: ReviewedFile): boolean =>
    outcome === "failed" ||
    reason === "too-large" ||
    reason === "not-yet-read" ||
    (reason === "no-model" && settings.provider !== "none");
  const hidesSource = settings.failOnSeverity !== "none" && files.some(isBinarySource);
  if (files.some(isUnwanted) || hidesSource || unreadAgainstGate(files, settings).length > 0) return "incomplete";
  return files.some(({ outcome }) => outcome === "skipped") ? "limited" : "complete";
}

/** One zero byte makes git call a file binary, though its code still runs. */
export function isBinarySource({ binary, reason, status, path }: ReviewedFile): boolean {
  return binary && reason === "binary" && status !== "deleted" && languageOf(path) !== undefined;
}

/** With a gate, the files that a limit left unread although the user never set it. */
function unreadAgainstGate(files: ReviewedFile[], settings: Settings): ReviewedFile[] {
  if (settings.failOnSeverity === "none") return [];
  const chosen: Partial<Record<SkippedReason, boolean>> = {
    "max-chunks": settings.maxChunks !== undefined,
    "max-file-tokens": settings.maxFileTokens !== undefined,
    "not-retrieved": settings.retrievalTopK !== undefined || settings.packing === "retrieval",
  };
  return files.filter((file) => file.outcome === "skipped" && chosen[file.reason] === false);
}

function judgeGate(standing: Finding[], files: ReviewedFile[], status: ReviewStatus, settings: Settings): Gate {
  const { failOnSeverity, failOnSkipped, failOnIncomplete } = settings;
  const serious = standing.filter((finding) => failsGate(finding, settings)).length;
  const skipped = failOnSkipped ? files.filter(({ outcome }) => outcome === "skipped").length : 0;
  const unread = skipped > 0 ? 0 : unreadAgainstGate(files, settings).length;
  const failures = [
    serious > 0 && `${plural(serious, "finding")} at ${failOnSeverity} or above (failOnSeverity).`,
    skipped > 0 && `${plural(skipped, "file")} skipped (failOnSkipped).`,
    unread > 0 && `${plural(unread, "file")} unread because of a default limit. Raise it, or set it to accept that.`,
  ].filter((failure) => failure !== false);

  if (failures.length > 0) return { failures, failOnSeverity, exitCode: 1 };
  return { failures, failOnSeverity, exitCode: status === "incomplete" && failOnIncomplete ? 3 : 0 };
}
