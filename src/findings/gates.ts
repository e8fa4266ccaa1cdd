import { ADVISORY_CATEGORIES, isAtLeast, type Dropped, type Finding } from "../core/finding.ts";
import { matchesGlob } from "../core/glob.ts";
import type { Learning, Settings, Threshold } from "../settings/settings.ts";
import { matchingLearning } from "./learnings.ts";

export interface Policy {
  settings: Settings;
  learnings: Learning[];
}

/** The finding as dropped by the first gate that stops it: thresholds, then advisory, then learnings. */
export function applyGates(finding: Finding, { settings, learnings }: Policy): Dropped | undefined {
  const { confidence, severity, category } = finding;
  const { minConfidence, minSeverity } = thresholdFor(finding, settings);
  if (confidence < minConfidence) {
    return { ...finding, reason: "below-threshold", detail: `Confidence ${confidence} is below ${minConfidence}.` };
  }
  if (!isAtLeast(severity, minSeverity)) {
    return { ...finding, reason: "below-threshold", detail: `Severity ${severity} is below ${minSeverity}.` };
  }
  if (settings.suppressAdvisory && ADVISORY_CATEGORIES.some((advisory) => advisory === category)) {
    return { ...finding, reason: "advisory", detail: `suppressAdvisory drops ${category} findings.` };
  }
  const learning = matchingLearning(finding, learnings);
  return learning && { ...finding, reason: "learned", detail: `It matches the learned phrase "${learning.phrase}".` };
}

/** A candidate that would be dropped even with the best verdict is not worth verifying. */
export function applyGatesEarly(finding: Finding, policy: Policy): Dropped | undefined {
  const dropped = applyGates({ ...finding, severity: "critical" }, policy);
  return dropped && { ...dropped, severity: finding.severity };
}

function thresholdFor({ path, category }: Finding, settings: Settings): Required<Threshold> {
  const byPath = settings.pathThresholds.findLast(({ glob }) => matchesGlob(path, glob));
  const byCategory = settings.categoryThresholds[category];
  return {
    minConfidence: byPath?.minConfidence ?? byCategory?.minConfidence ?? settings.confidenceThreshold,
    minSeverity: byPath?.minSeverity ?? byCategory?.minSeverity ?? "info",
  };
}
