import { isOverCap, type Dropped } from "../core/finding.ts";
import { judgeGate } from "../findings/gate.ts";
import type { Review, ReviewedFile, ReviewStatus } from "../core/report.ts";
import type { Settings, Strategy } from "../settings/settings.ts";
import { clip } from "../core/text.ts";
import { NO_USAGE } from "../core/usage.ts";
import type { Warning } from "../core/warning.ts";
import type { Filtered } from "../findings/filter.ts";
import type { FindResult } from "./find/result.ts";
import { summarisePass, type Pass } from "./plan/pass.ts";
import type { Checked } from "./checks/check-change.ts";
import type { ReviewJob } from "./job.ts";
import { describeFiles } from "./plan/coverage.ts";
import { modelsUsed, summariseChange } from "./plan/describe.ts";
import { binarySourceWarnings, faultWarnings, modelWarnings, noModelWarning, skippedWarnings } from "./warnings.ts";

const MAX_SUMMARY_LENGTH = 1500;

/** All that the steps of a review came to. */
export interface Results extends Filtered {
  reading: FindResult & { passes: Pass[] };
  checked: Checked;
  packing: Strategy;
  warnings: Warning[];
  /** Why the work was stopped early, if it was. */
  stopped?: string | undefined;
}

export function conclude(results: Results, job: ReviewJob): Review {
  const { reading, checked, packing, findings, dropped, stopped } = results;
  const { change, settings, models } = job;
  const files = describeFiles(change.files, { ...reading, viaSummary: packing === "map-reduce" });
  const faults = [...reading.faults, ...checked.faults];
  const status = faults.length > 0 ? "incomplete" : statusOf(files, dropped, settings);
  const modelRead = models !== undefined && reading.passes.length > 0;

  return {
    version: 1,
    status,
    change: summariseChange(change),
    summary: clip(reading.summary, MAX_SUMMARY_LENGTH),
    findings,
    dropped,
    files,
    passes: reading.passes.map(summarisePass),
    packing,
    models: modelRead ? modelsUsed(models.profiles, settings) : null,
    usage: models?.usage() ?? { ...NO_USAGE },
    gate: judgeGate({ status, standing: [...findings, ...dropped.filter(isOverCap)], files }, settings),
    warnings: [
      ...(files.some(({ reason }) => reason === "no-model") ? [noModelWarning(settings)] : []),
      ...(stopped !== undefined && status === "incomplete" ? [{ code: "interrupted", message: stopped }] : []),
      ...faultWarnings(faults, dropped),
      ...skippedWarnings(files, settings),
      ...binarySourceWarnings(files),
      ...(modelRead ? [...modelWarnings(models.profiles, job.verify), ...models.warnings()] : []),
      ...results.warnings,
    ],
  };
}

function statusOf(files: ReviewedFile[], dropped: Dropped[], { provider }: Settings): ReviewStatus {
  // A review is merely limited only by what the user chose.
  const unwanted = ({ outcome, reason }: ReviewedFile): boolean =>
    outcome === "failed" || reason === "too-large" || (reason === "no-model" && provider !== "none");
  if (files.some(unwanted) || dropped.some(({ reason }) => reason === "unverified")) return "incomplete";
  return files.some(({ outcome }) => outcome === "skipped") ? "limited" : "complete";
}
