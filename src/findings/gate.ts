import { isAtLeast, type Severity } from "../core/finding.ts";
import type { Gate, ReviewedFile, ReviewStatus } from "../core/report.ts";
import type { Settings } from "../settings/settings.ts";
import { plural } from "../core/text.ts";

export interface GateInput {
  status: ReviewStatus;
  /** Every finding that stands, those past the cap included. */
  standing: { severity: Severity }[];
  files: Pick<ReviewedFile, "outcome">[];
}

export function judgeGate({ status, standing, files }: GateInput, settings: Settings): Gate {
  const { failOnSeverity, failOnSkipped, failOnIncomplete } = settings;
  const failures: string[] = [];

  const serious = failOnSeverity === "none" ? [] : standing.filter((f) => isAtLeast(f.severity, failOnSeverity));
  if (serious.length > 0) {
    failures.push(`${plural(serious.length, "finding")} at ${failOnSeverity} or above (failOnSeverity).`);
  }
  const skipped = files.filter((file) => file.outcome === "skipped");
  if (failOnSkipped && skipped.length > 0) failures.push(`${plural(skipped.length, "file")} skipped (failOnSkipped).`);

  if (failures.length > 0) return { failures, failOnSeverity, exitCode: 1 };
  return { failures, failOnSeverity, exitCode: status === "incomplete" && failOnIncomplete ? 3 : 0 };
}
