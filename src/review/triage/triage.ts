import { setImmediate } from "node:timers/promises";
import pMap from "p-map";
import type { FileDiff } from "../../core/change.ts";
import { ReticleError, unlessForgeFails } from "../../core/error.ts";
import type { ExcludedReason, Unread } from "../../core/report.ts";
import type { Settings } from "../../settings/settings.ts";
import type { Source } from "../../ports/source.ts";
import { isLfsPointer } from "../../core/text.ts";
import { linesOn } from "../../code/diff/sides.ts";
import { isSecretFile } from "../../code/secrets/secret-files.ts";
import { type Attributes, loadAttributes } from "./attributes.ts";
import { hasGeneratedHeader, isMinified, screenForNotices } from "./generated-content.ts";
import { type Exists, isLockfile, looksGenerated, looksVendored } from "./known-paths.ts";
import { applyFilters } from "./path-filters.ts";

interface Rules {
  filters: string[];
  attributesOf: (path: string) => Attributes;
  mayHoldNotice: (file: FileDiff) => boolean;
  exists: Exists;
  source: Source;
}

/** Enough to keep a pipe to git full, and few enough for a source that is a forge's API. */
const CONCURRENT_READS = 16;
/** Known by its text, since a forge's patch has no modes. */
const SUBMODULE_POINTER = /^(?:[-+]Subproject commit [\da-f]{40,64}(?:-dirty)?\n){1,2}$/;

/** Parts the files that are worth a model's time from the rest, each of which gets its reason. */
export async function triage(
  files: FileDiff[],
  settings: Settings,
  source: Source,
  signal?: AbortSignal,
): Promise<{ kept: FileDiff[]; unread: Map<string, Unread> }> {
  const unread = new Map<string, Unread>();
  if (files.length === 0) return { kept: [], unread };
  const [attributesOf, mayHoldNotice, trusted] = await Promise.all([
    loadAttributes(source, files.flatMap(pathsOf)),
    screenForNotices(files, source),
    source.list("trusted").then((paths) => new Set(paths)),
  ]);
  const exists = (path: string): boolean => trusted.has(path);
  const rules = { filters: settings.pathFilters, attributesOf, mayHoldNotice, exists, source };
  const judge = async (file: FileDiff): Promise<ExcludedReason | undefined> => {
    // Thousands of globs against thousands of files take seconds, and Ctrl-C is heard only between turns of the loop.
    await setImmediate();
    if (signal?.aborted) throw new ReticleError("interrupted", "Interrupted while choosing the files to review.");
    return whyExcluded(file, rules);
  };
  const reasons = await pMap(files, judge, { concurrency: CONCURRENT_READS });

  files.forEach(({ path, unavailable }, index) => {
    const reason = reasons[index];
    if (reason) unread.set(path, { outcome: "excluded", reason });
    else if (unavailable === "too-large") unread.set(path, { outcome: "skipped", reason: unavailable });
    else if (unavailable) unread.set(path, { outcome: "failed", reason: unavailable });
  });
  return { kept: files.filter(({ path }) => !unread.has(path)), unread };
}

async function whyExcluded(file: FileDiff, rules: Rules): Promise<ExcludedReason | undefined> {
  const { filters, attributesOf, mayHoldNotice, source } = rules;
  if (pathsOf(file).some((path) => isSecretFile(path))) return "secret-file";
  const verdict = applyFilters(filters, file.path);
  if (verdict === "excluded") return "filtered";
  if (file.binary) return isLockfile(file.path) ? "lockfile" : "binary";
  if (showsLfsPointer(file)) return "lfs-pointer";
  if (file.hunks.length === 1 && SUBMODULE_POINTER.test(file.hunks[0]?.body ?? "")) return "submodule";

  const attributes = attributesOf(file.path);
  const kind = verdict === "named" ? undefined : kindOf(file.path, attributes, rules);
  if (kind && !isEditedWhileMovedIn(file, rules)) return kind;
  if (file.hunks.length === 0 && !file.unavailable && file.oldPath === undefined) return "no-content";
  if (verdict === "named" || attributes.generated === false) return undefined;
  if (isMinified(file)) return "generated";
  // A header that cannot be read excuses no file from review.
  return mayHoldNotice(file) && (await hasGeneratedHeader(file, source).catch(unlessForgeFails))
    ? "generated"
    : undefined;
}

/** What the path alone says. An attribute, set or unset, beats our lists. */
function kindOf(
  path: string,
  { generated, vendored, binary }: Attributes,
  { exists }: Rules,
): ExcludedReason | undefined {
  if (generated !== false && isLockfile(path)) return "lockfile";
  if (vendored ?? looksVendored(path, exists)) return "vendored";
  if (generated ?? looksGenerated(path, exists)) return "generated";
  return binary ? "binary" : undefined;
}

/** Moving reviewed code into `vendor/` must not be a way to edit it unseen. */
function isEditedWhileMovedIn(file: FileDiff, rules: Rules): boolean {
  const { status, oldPath, additions, deletions, unavailable } = file;
  const edited = additions + deletions > 0 || unavailable !== undefined;
  return (
    status === "renamed" && edited && oldPath !== undefined && !kindOf(oldPath, rules.attributesOf(oldPath), rules)
  );
}

function showsLfsPointer({ status, hunks: [hunk] }: FileDiff): boolean {
  if (!hunk?.body.includes("git-lfs") || hunk.newStart > 1) return false;
  return isLfsPointer(
    linesOn(status === "deleted" ? "LEFT" : "RIGHT", hunk)
      .map(({ text }) => text)
      .join("\n"),
  );
}

function pathsOf({ path, oldPath }: FileDiff): string[] {
  return oldPath === undefined ? [path] : [path, oldPath];
}
