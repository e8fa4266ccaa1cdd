import type { FileDiff } from "../../core/change.ts";
import type { DropReason } from "../../core/finding.ts";
import type { Bug } from "./case.ts";
import { wasShown } from "./reading.ts";
import { LOSSES, wasReviewed, type Attempt, type Fate, type Loss, type Remark } from "./results.ts";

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
  "over-cap": "over-cap",
};

/** How far the bug got. `matches` are the remarks that report it; undefined when the judge could not say. */
export function fateOf(bug: Bug, attempt: Attempt, diffs: FileDiff[], matches: Set<Remark> | undefined): Fate {
  const reached = wasShown(bug, diffs, attempt.files);
  const fate = (outcome: Fate["outcome"], detail = ""): Fate => ({ outcome, reached, rank: null, detail });
  if (!matches) return fate("unjudged");

  const reported = attempt.findings.filter((finding) => matches.has(finding));
  const catcher = reported.find(({ proof }) => proof !== "latent");
  if (catcher) return { ...fate("caught", catcher.title), rank: attempt.findings.indexOf(catcher) + 1 };
  if (reported[0]) return fate("latent", reported[0].title);

  const [furthest] = attempt.dropped
    .filter((dropped) => matches.has(dropped))
    .map(({ reason, detail }) => ({ loss: LOSS_BY_REASON[reason], detail }))
    .toSorted((a, b) => LOSSES.indexOf(b.loss) - LOSSES.indexOf(a.loss));
  if (furthest) return fate(furthest.loss, furthest.detail);

  if (reached) return fate(attempt.status === "planned" ? "reached" : "not-found");
  if (!wasReviewed(attempt)) {
    return fate(attempt.status === "refused" ? "refused" : "not-read", attempt.warnings[0]?.message);
  }
  const unread = attempt.files.find(({ path }) => path === bug.path)?.unread;
  return fate(unread?.outcome === "excluded" ? "excluded" : "not-read", unread?.reason ?? "outside the diff");
}
