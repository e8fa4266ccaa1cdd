import pMap from "p-map";
import type { FileDiff } from "../../core/change.ts";
import { unlessForgeFails } from "../../core/error.ts";
import type { ExcludedReason, Unread } from "../../core/report.ts";
import type { Settings } from "../../settings/settings.ts";
import type { Source } from "../../ports/source.ts";
import { isSecretFile } from "../../code/secrets/secret-files.ts";
import { type Attributes, loadAttributes } from "./attributes.ts";
import { hasGeneratedHeader, screenForNotices } from "./generated-header.ts";
import { isLockfile, looksGenerated, looksVendored } from "./known-paths.ts";
import { applyFilters } from "./path-filters.ts";

interface Rules {
  filters: string[];
  attributesOf: (path: string) => Attributes;
  mayHoldNotice: (file: FileDiff) => boolean;
  source: Source;
}

/** Enough to keep a pipe to git full, and few enough for a source that is a forge's API. */
const CONCURRENT_READS = 16;

/** Parts the files that are worth a model's time from the rest, each of which gets its reason. */
export async function triage(
  files: FileDiff[],
  settings: Settings,
  source: Source,
): Promise<{ kept: FileDiff[]; unread: Map<string, Unread> }> {
  const unread = new Map<string, Unread>();
  if (files.length === 0) return { kept: [], unread };
  const [attributesOf, mayHoldNotice] = await Promise.all([
    loadAttributes(source, files.flatMap(pathsOf)),
    screenForNotices(files, source),
  ]);
  const rules = { filters: settings.pathFilters, attributesOf, mayHoldNotice, source };
  const reasons = await pMap(files, (file) => whyExcluded(file, rules), { concurrency: CONCURRENT_READS });

  files.forEach(({ path, unavailable }, index) => {
    const reason = reasons[index];
    if (reason) unread.set(path, { outcome: "excluded", reason });
    else if (unavailable === "too-large") unread.set(path, { outcome: "skipped", reason: unavailable });
    else if (unavailable) unread.set(path, { outcome: "failed", reason: unavailable });
  });
  return { kept: files.filter(({ path }) => !unread.has(path)), unread };
}

async function whyExcluded(
  file: FileDiff,
  { filters, attributesOf, mayHoldNotice, source }: Rules,
): Promise<ExcludedReason | undefined> {
  if (pathsOf(file).some((path) => isSecretFile(path))) return "secret-file";
  const verdict = applyFilters(filters, file.path);
  if (verdict === "excluded") return "filtered";
  if (file.binary) return isLockfile(file.path) ? "lockfile" : "binary";

  const attributes = attributesOf(file.path);
  const kind = verdict === "named" ? undefined : kindOf(file.path, attributes);
  if (kind && !carriesEditsOutOfSight(file, attributesOf)) return kind;
  if (file.hunks.length === 0 && !file.unavailable && file.oldPath === undefined) return "no-content";
  const mayBeGenerated = verdict !== "named" && attributes.generated !== false && mayHoldNotice(file);
  // A header that cannot be read excuses no file from review.
  return mayBeGenerated && (await hasGeneratedHeader(file, source).catch(unlessForgeFails)) ? "generated" : undefined;
}

/** What the path alone says. An attribute, set or unset, beats our lists. */
function kindOf(path: string, { generated, vendored, binary }: Attributes): ExcludedReason | undefined {
  if (generated !== false && isLockfile(path)) return "lockfile";
  if (vendored ?? looksVendored(path)) return "vendored";
  if (generated ?? looksGenerated(path)) return "generated";
  return binary ? "binary" : undefined;
}

/** Moving reviewed code into `vendor/` must not be a way to edit it unseen. */
function carriesEditsOutOfSight(file: FileDiff, attributesOf: Rules["attributesOf"]): boolean {
  const { status, oldPath, additions, deletions, unavailable } = file;
  const edited = additions + deletions > 0 || unavailable !== undefined;
  return status === "renamed" && edited && oldPath !== undefined && !kindOf(oldPath, attributesOf(oldPath));
}

function pathsOf({ path, oldPath }: FileDiff): string[] {
  return oldPath === undefined ? [path] : [path, oldPath];
}
