import type { Severity } from "../core/finding.ts";
import type { Review } from "../core/report.ts";
import { shortHash } from "../core/text.ts";
import { annotationsOf, type Annotated } from "./annotation.ts";
import { describeGaps } from "./coverage.ts";
import { oneLine } from "./inert.ts";
import { inertJson } from "./json.ts";
import { describeStatus } from "./wording.ts";

interface Issue {
  description: string;
  check_name: string;
  fingerprint: string;
  severity: string;
  location: { path: string; lines: { begin: number; end: number } };
}

const SEVERITY_NAMES: Record<Severity, string> = {
  critical: "blocker",
  high: "critical",
  medium: "major",
  low: "minor",
  info: "info",
};

/** GitLab's Code Quality report. */
export function renderCodeQuality(review: Review): string {
  return inertJson([...gapsOf(review), ...issuesOf(review)]);
}

export function issuesOf(report: Annotated): Issue[] {
  return annotationsOf(report).map(({ finding, startLine, endLine, text, fingerprint }): Issue => ({
    description: oneLine(text.replace("\n\n", " — ")),
    check_name: finding.ruleId,
    fingerprint,
    severity: SEVERITY_NAMES[finding.severity],
    location: { path: finding.path, lines: { begin: startLine, end: endLine } },
  }));
}

/** The format is a list of issues and no more, so what was not reviewed must be an issue, or it would look clean. */
function gapsOf(review: Review): Issue[] {
  const status = describeStatus(review);
  if (status === undefined) return [];
  const gap = (name: string, path: string, description: string, severity: string, line = 1): Issue => ({
    description: oneLine(description),
    check_name: `reticle/${name}`,
    // GitLab hides an issue that the target branch's report has too, so each head gets its own.
    fingerprint: shortHash(name, path, review.change.head ?? ""),
    severity,
    location: { path, lines: { begin: line, end: line } },
  });
  const description = [status, ...review.warnings.map(({ message }) => message)].join(" ");
  const severity = review.status === "incomplete" ? "major" : "info";
  return [
    gap(`${review.status}-review`, review.files[0]?.path ?? ".", description, severity),
    ...describeGaps(review.files, ["failed", "skipped"]).map(([file, sentence]) =>
      gap("unread-file", file.path, sentence, "info", (file.unreadRanges ?? file.addedRanges)[0]?.[0]),
    ),
  ];
}
