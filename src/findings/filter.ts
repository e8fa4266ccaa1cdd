import { limitOf } from "../settings/settings.ts";
import { byImportance, type Dropped, type EarlierFinding, type Finding } from "../core/finding.ts";
import type { VerifiedFinding } from "../core/finding.ts";
import { removeDuplicates } from "./duplicates.ts";
import { applyGates, type Policy } from "./gates.ts";

export interface Filtered {
  findings: Finding[];
  dropped: Dropped[];
}

/** Duplicates, gates, then the cap. Each finding comes out once: kept, or dropped with its reason. */
export function filter(upheld: VerifiedFinding[], earlier: EarlierFinding[], policy: Policy): Filtered {
  const { kept, dropped } = removeDuplicates(upheld, earlier, (finding) => !applyGates(finding, policy));

  const passing: Finding[] = [];
  for (const finding of kept.toSorted(byImportance)) {
    const stopped = applyGates(finding, policy);
    if (stopped) dropped.push(stopped);
    else passing.push(finding);
  }

  const maxFindings = limitOf(policy.settings, "maxFindings");
  const detail = `Beyond maxFindings (${maxFindings}).`;
  const trimmed = passing.slice(maxFindings).map((finding): Dropped => ({ ...finding, reason: "over-cap", detail }));
  return { findings: passing.slice(0, maxFindings), dropped: [...trimmed, ...dropped] };
}
