import type { FileDiff } from "../core/change.ts";
import type { Review, ReviewedFile, Unread } from "../core/report.ts";
import { factsOf } from "../review/plan/coverage.ts";
import { byPath } from "./scope.ts";
import type { Pending } from "./stored-format.ts";

/** An outcome for every file of the pull request. One that was not `read` now, and is not `unread`, was read before. */
export function describeWholeDiff(
  files: FileDiff[],
  read: ReviewedFile[],
  unread: Map<string, Unread>,
): ReviewedFile[] {
  const readByPath = byPath(read);
  return files.map((file): ReviewedFile => {
    const { path } = file;
    const facts = factsOf(file);
    const outcome = readByPath.get(path) ?? unread.get(path) ?? { outcome: "reviewed", reason: null };
    return { ...facts, ...outcome, ...facts };
  });
}

/** The files that the next run must read again, even on the same commit. */
export function pendingAfter({ status, files, dropped }: Review): Pending[] {
  const unverified = new Set(dropped.filter(({ reason }) => reason === "unverified").map(({ path }) => path));
  const pending = files.flatMap((file): Pending[] => {
    const { path, outcome, reason } = file;
    if (outcome === "skipped" || outcome === "failed") return [{ path, unread: { outcome, reason } as Unread }];
    return unverified.has(path) ? [{ path }] : [];
  });

  // A failure that no file of this run accounts for may concern any of them.
  const paths = new Set<string | undefined>(files.map(({ path }) => path));
  const isAccountedFor = pending.length > 0 && [...unverified].every((path) => paths.has(path));
  if (status !== "incomplete" || isAccountedFor) return pending;
  const listed = byPath(pending);
  return files.map(({ path }) => listed.get(path) ?? { path });
}
