import { ADVISORY_CATEGORIES, isAtLeast, type Dropped, type Finding } from "../core/finding.ts";
import { matchesGlob } from "../core/glob.ts";
import { describeLearning, isFact } from "../settings/learnings.ts";
import type { Learning, Settings, Threshold } from "../settings/settings.ts";

/** What the user does not want to hear of. It applies to remembered findings too, for as long as it holds. */
export interface Policy {
  settings: Settings;
  learnings: Learning[];
  isFilteredOut(finding: Finding): boolean;
}

/** The finding as dropped by the first rule that stops it: filters, thresholds, advisory, then learnings. */
export function asHidden(finding: Finding, policy: Policy): Dropped | undefined {
  const { settings, learnings } = policy;
  const { confidence, severity, category, path } = finding;
  const { minConfidence, minSeverity } = thresholdFor(finding, settings);
  const drop = (reason: Dropped["reason"], detail: string): Dropped => ({ ...finding, reason, detail });

  if (policy.isFilteredOut(finding)) return drop("unlocated", `pathFilters leaves ${path} out of the review.`);
  if (confidence < minConfidence) return drop("below-threshold", `Confidence ${confidence} is below ${minConfidence}.`);
  if (!isAtLeast(severity, minSeverity))
    return drop("below-threshold", `Severity ${severity} is below ${minSeverity}.`);
  if (settings.suppressAdvisory && isAdvisory(finding)) {
    return drop("advisory", `suppressAdvisory drops ${category} findings.`);
  }
  const learning = matchingLearning(finding, learnings);
  return learning && drop("learned", `It matches the learned phrase ${describeLearning(learning)}.`);
}

/** A candidate that would be hidden even with the worst verdict is not worth verifying. */
export function asHiddenAnyway(finding: Finding, policy: Policy): Dropped | undefined {
  const dropped = asHidden({ ...finding, severity: "critical" }, policy);
  return dropped && { ...dropped, severity: finding.severity };
}

export function isAdvisory({ category }: Pick<Finding, "category">): boolean {
  return ADVISORY_CATEGORIES.some((advisory) => advisory === category);
}

export function hasGate({ failOnSeverity, failOnSkipped }: Settings): boolean {
  return failOnSeverity !== "none" || failOnSkipped;
}

export function failsGate({ severity }: Pick<Finding, "severity">, { failOnSeverity }: Settings): boolean {
  return failOnSeverity !== "none" && isAtLeast(severity, failOnSeverity);
}

/** Too serious to be left undecided in silence. A claim of unknown severity may be. */
export function isSerious({ severity = "critical" }: Partial<Pick<Finding, "severity">>, settings: Settings): boolean {
  return isAtLeast(severity, "high") || failsGate({ severity }, settings);
}

function thresholdFor({ path, category }: Finding, settings: Settings): Required<Threshold> {
  const byPath = settings.pathThresholds.findLast(({ glob }) => matchesGlob(path, glob));
  const byCategory = settings.categoryThresholds[category];
  return {
    minConfidence: byPath?.minConfidence ?? byCategory?.minConfidence ?? settings.confidenceThreshold,
    minSeverity: byPath?.minSeverity ?? byCategory?.minSeverity ?? "info",
  };
}

export type Matchable = Pick<Dropped, "title" | "message" | "ruleId" | "path" | "category" | "severity" | "origin">;

export function matchingLearning(finding: Matchable, learnings: Learning[]): Learning | undefined {
  const texts = [finding.title, finding.message, finding.ruleId].map((text = "") => text.toLowerCase());
  return learnings.find((learning) => {
    if (isFact(learning)) return false;
    const { phrase, path, rule, severity } = learning;
    if (severity && !isAtLeast(severity, finding.severity ?? "critical")) return false;
    if (rule !== undefined && (rule !== finding.ruleId || outlivesDismissals(finding))) return false;
    const words = phrase.trim().toLowerCase();
    return texts.some((text) => holdsWords(text, words)) && (!path || matchesGlob(finding.path ?? "", path));
  });
}

/** One person's thumbs-down on one pull request must not hide these from everyone. */
export function outlivesDismissals({ category, severity, origin }: Omit<Matchable, "title">): boolean {
  return category === "security" || severity === "critical" || origin === "check";
}

/** Scripts without spaces between their words have no boundaries to look for. */
const INSIDE_A_WORD = /^(?:(?![\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}])[\p{L}\p{M}\p{N}_]){2}$/u;

/** `log` is in "a log line", and not in "login". */
function holdsWords(text: string, words: string): boolean {
  const isBoundary = (at: number): boolean => at === 0 || !INSIDE_A_WORD.test(text.slice(at - 1, at + 1));
  for (let at = text.indexOf(words); at !== -1 && words !== ""; at = text.indexOf(words, at + 1)) {
    if (isBoundary(at) && isBoundary(at + words.length)) return true;
  }
  return false;
}
