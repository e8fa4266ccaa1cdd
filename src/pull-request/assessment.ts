import type { Dropped, Finding } from "../core/finding.ts";
import type { Review, Unread } from "../core/report.ts";
import { shortHash } from "../core/text.ts";
import { oversizedPaths } from "../report/coverage.ts";
import { describeWholeDiff, pendingAfter } from "./files.ts";
import { asHidden } from "./hidden.ts";
import type { PullRequestContext } from "./job.ts";
import type { Entry } from "./state.ts";
import { hashFilters } from "./scope.ts";
import type { Checkpoint, Reading } from "./stored-format.ts";

/** What a run concludes before it looks at the forge again. */
export interface Assessment {
  /** The next checkpoint, without the parts to which an overlapping run may add. */
  position: Omit<Checkpoint, "findings" | "fixed" | "costUsd">;
  entries: Entry[];
  /** This run's own work; `files` are those of the whole pull request. */
  work: Pick<Review, "change" | "files" | "dropped" | "passes" | "packing" | "usage">;
}

export interface Observations {
  before: Checkpoint | undefined;
  /** The earlier findings, at this head. */
  entries: Entry[];
  /** The pipeline's result for the scope. */
  review: Review;
  /** What triage leaves out of the whole diff. */
  unread: Map<string, Unread>;
}

export function assess(subject: PullRequestContext, { before, entries, review, unread }: Observations): Assessment {
  const { pullRequest, contents } = subject;
  const { head, baseBranch, draft } = pullRequest;
  const continued = review.change.since === null ? undefined : before;
  const learned = review.dropped.filter(({ reason }) => reason === "learned").map(hashOfLearned);
  const taken = [...entries.map(({ finding }) => finding.id), ...(before?.fixed ?? [])];
  const fresh = review.findings.filter(({ state }) => state === "new");

  return {
    position: {
      head,
      base: contents.mergeBase,
      baseBranch,
      draft,
      filters: hashFilters(subject),
      // A summary of the latest push says little about the pull request.
      summary: continued?.summary || review.summary || (before?.summary ?? ""),
      reading: readingOf(review, continued?.reading),
      pending: pendingAfter(review),
      overflow: "none",
      learned: [...new Set([...(continued?.learned ?? []), ...learned])],
    },
    entries: [
      ...entries.map((entry) => withProof(withRating(entry, review.dropped, subject), review.findings, head)),
      ...withUniqueIds(fresh, taken).map((finding): Entry => ({
        finding,
        head,
        provenAt: head,
        doubtful: false,
        status: "open",
        comment: "due",
      })),
    ],
    work: { ...review, files: describeWholeDiff(contents.files, review.files, unread) },
  };
}

/** For a run that reads nothing: the last review's conclusions, with today's dismissals. */
export function reassess(
  subject: PullRequestContext,
  { before, entries, review, unread }: Observations & { before: Checkpoint },
): Assessment {
  const pending = before.pending.flatMap(({ path, unread: why }): [string, Unread][] => (why ? [[path, why]] : []));
  const files = describeWholeDiff(subject.contents.files, [], new Map([...unread, ...pending]));
  return { position: before, entries, work: { ...review, files } };
}

export function hashOfLearned({ path = "", ruleId = "", title }: Dropped): string {
  return shortHash(path, ruleId, title);
}

/** The pipeline gives back an earlier, latent finding once it has shown its harm. */
function withProof(entry: Entry, findings: Finding[], head: string): Entry {
  const finding = findings.find(({ id, state }) => state === "standing" && id === entry.finding.id);
  if (!finding) return entry;
  const comment = entry.comment === "posted" ? "posted" : "due";
  return { ...entry, finding, head, provenAt: head, doubtful: false, comment };
}

/** A hidden finding must not swallow a repeat that the settings would let through. */
function withRating(entry: Entry, dropped: Dropped[], subject: PullRequestContext): Entry {
  const { finding } = entry;
  if (!asHidden(finding, subject)) return entry;
  const rerated = dropped
    .filter(({ reason, sameAs }) => reason === "duplicate" && sameAs === finding.id)
    .filter(({ proof }) => proof !== "unchecked" || finding.proof === "unchecked")
    .map(({ confidence = finding.confidence, severity = finding.severity, category = finding.category }) => ({
      ...finding,
      confidence,
      severity,
      category,
    }))
    .find((candidate) => !asHidden(candidate, subject));
  return rerated ? { ...entry, finding: rerated } : entry;
}

function readingOf({ status, change, passes, models, warnings }: Review, before: Reading | undefined): Reading {
  // A rerun with nothing to add leaves the summary as it is.
  if (before?.status === "complete" && status === "complete" && passes.length === 0) return before;
  return {
    status,
    since: change.since,
    passes: passes.length,
    oversized: oversizedPaths(passes),
    models: models ?? before?.models ?? null,
    warnings,
  };
}

/** The pipeline's ids hash place and wording, so a bug that was fixed and came back would get its old one. */
function withUniqueIds(findings: Finding[], takenIds: string[]): Finding[] {
  const taken = new Set(takenIds);
  return findings.map((finding) => {
    let { id } = finding;
    while (taken.has(id)) id = shortHash(id);
    taken.add(id);
    return { ...finding, id };
  });
}
