import { linesOf, type DiffLine } from "../../code/diff/hunk.ts";
import { mapRange } from "../../code/diff/map-range.ts";
import type { FileDiff, LineRange } from "../../core/change.ts";
import type { DropReason } from "../../core/finding.ts";
import type { Bug } from "./case.ts";
import { LOSSES, wasReviewed, type ArmReview, type BugOutcome, type Loss, type Remark } from "./results.ts";

/** A label marks the lines that the fix touched; a fair comment may sit on the statement beside them. */
const SLACK_LINES = 5;

const LOSS_BY_REASON: Record<DropReason, Loss> = {
  malformed: "unlocated",
  unlocated: "unlocated",
  ungrounded: "ungrounded",
  unverified: "unverified",
  duplicate: "merged",
  "below-threshold": "gated",
  advisory: "gated",
  learned: "gated",
  dismissed: "gated",
  minor: "minor",
  "over-cap": "over-cap",
};

/** How far the bug got. `matches` are the remarks that report it; undefined when the judge could not say. */
export function outcomeOf(
  bug: Bug,
  review: ArmReview,
  diffs: FileDiff[],
  matches: Set<Remark> | undefined,
): BugOutcome {
  const home = diffs.filter(({ path }) => path === bug.path);
  const reached = linesRead(home, review).some(({ newLine }) => newLine >= bug.startLine && newLine <= bug.endLine);
  const comments = review.findings.filter((finding) => matches?.has(finding));
  const [furthest] = review.dropped
    .filter((dropped) => matches?.has(dropped))
    .map(({ reason, detail }) => ({ loss: LOSS_BY_REASON[reason], detail }))
    .toSorted((a, b) => LOSSES.indexOf(b.loss) - LOSSES.indexOf(a.loss));
  const facts = { reached, found: comments.length > 0 || !!furthest, rank: null };
  const ending = (outcome: BugOutcome["outcome"], detail = ""): BugOutcome => ({ outcome, ...facts, detail });

  if (!matches) return ending("unjudged");
  const catcher = comments.find(({ proof }) => proof !== "latent");
  if (catcher) return { ...ending("caught", catcher.title), rank: review.findings.indexOf(catcher) + 1 };
  if (comments[0]) return ending("latent", comments[0].title);
  if (furthest) return ending(furthest.loss, furthest.detail);
  if (reached) return ending(review.status === "planned" ? "reached" : "not-found");
  if (!wasReviewed(review)) {
    return ending(review.status === "refused" ? "refused" : "not-read", review.warnings[0]?.message);
  }
  const unread = review.files.find(({ path }) => path === bug.path)?.unread;
  return ending(unread?.outcome === "excluded" ? "excluded" : "not-read", unread?.reason ?? "outside the diff");
}

/** Without a judge, this is what it takes to report a bug. */
export function isNear(bug: Bug, { path, side, startLine, endLine }: Remark, diffs: FileDiff[]): boolean {
  if (startLine === undefined) return false;
  const lines: LineRange = [startLine, endLine ?? startLine];
  const diff = side === "LEFT" && diffs.find((file) => file.path === path);
  const [first, last] = diff ? mapRange(diff, lines, "LEFT").range : lines;
  return [bug, ...bug.alsoAt].some(
    (spot) => spot.path === path && first <= spot.endLine + SLACK_LINES && last >= spot.startLine - SLACK_LINES,
  );
}

/** The lines of these diffs that were put before a model. */
export function linesRead(diffs: FileDiff[], { files }: ArmReview): DiffLine[] {
  const byPath = new Map(files.map((file) => [file.path, file]));
  return diffs.flatMap(({ path, status, hunks }) => {
    const file = byPath.get(path);
    if (!file || (file.unread && !file.unreadRanges)) return [];
    const wasRead = (line: number): boolean => !file.unreadRanges?.some(([from, to]) => line >= from && line <= to);
    const lines = hunks.flatMap((hunk) => [...linesOf(hunk)]);
    return lines.filter(({ oldLine, newLine }) => wasRead(status === "deleted" ? oldLine : newLine));
  });
}
