import type { Finding } from "../core/finding.ts";
import { matchesGlob } from "../core/glob.ts";
import type { Learning } from "../settings/settings.ts";

export function matchingLearning(finding: Finding, learnings: Learning[]): Learning | undefined {
  const texts = [finding.title, finding.message, finding.ruleId].map((text) => text.toLowerCase());
  return learnings.find(({ phrase, path, rule }) => {
    if (path !== undefined && !matchesGlob(finding.path, path)) return false;
    if (rule !== undefined && (rule !== finding.ruleId || outlivesDismissals(finding))) return false;
    return texts.some((text) => text.includes(phrase.trim().toLowerCase()));
  });
}

/** One person's thumbs-down on one pull request must not hide these from everyone. */
function outlivesDismissals({ category, severity, origin }: Finding): boolean {
  return category === "security" || severity === "critical" || origin === "check";
}
