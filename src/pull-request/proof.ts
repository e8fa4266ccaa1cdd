import type { Finding } from "../core/finding.ts";

const STRENGTH: Record<Finding["proof"], number> = { unchecked: 0, latent: 1, confirmed: 2 };

export function isBetterProven(finding: Finding, than: Finding): boolean {
  return STRENGTH[finding.proof] > STRENGTH[than.proof];
}
