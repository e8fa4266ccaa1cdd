import type { Dropped, Finding } from "../core/finding.ts";
import { applyGates } from "../findings/gates.ts";
import { isSecretFile } from "../code/secrets/secret-files.ts";
import { applyFilters } from "../review/triage/path-filters.ts";
import type { PullRequestContext } from "./job.ts";

export type Policy = Pick<PullRequestContext, "settings" | "learnings" | "contents">;

/** The finding as dropped, if today's settings or learnings would not let it be made. It stays in the state. */
export function asHidden(finding: Finding, policy: Policy): Dropped | undefined {
  if (!isFilteredOut(finding, policy)) return applyGates(finding, policy);
  return { ...finding, reason: "unlocated", detail: `pathFilters leaves ${finding.path} out of the review.` };
}

export function isFilteredOut({ origin, path, evidence }: Finding, { settings, contents }: Policy): boolean {
  const isExcluded = (each: string): boolean => applyFilters(settings.pathFilters, each) === "excluded";
  if (!isExcluded(path)) return false;
  if (origin === "model") return true;
  // Whatever the filters say, the checks read secret files, and follow a change to the imports that it breaks.
  const oldPath = contents.files.find((file) => file.path === path)?.oldPath ?? path;
  return !isSecretFile(path) && !isSecretFile(oldPath) && evidence.every((item) => isExcluded(item.path));
}
