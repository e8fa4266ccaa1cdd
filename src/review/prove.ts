import pMap from "p-map";
import { byImportance, overlaps, type Dropped, type Finding } from "../core/finding.ts";
import { byConfidence, dropAsRepeat, mayBeSameBug } from "../findings/duplicates.ts";
import { applyGatesEarly } from "../findings/gates.ts";
import type { Claim } from "./find/locate.ts";
import { verifyClaim } from "./verify/verify.ts";
import type { VerifiedFinding } from "../core/finding.ts";
import { concurrencyOf, type Run } from "./run.ts";

/** Lines drift between pushes, so an earlier finding counts as near within this many. */
const EARLIER_SLACK_LINES = 3;

export interface Proven {
  upheld: VerifiedFinding[];
  dropped: Dropped[];
}

/** Verifies the claims of all passes, the most important first in case money or time runs out. */
export async function prove(claims: Claim[], fromChecks: Finding[], run: Run): Promise<Proven> {
  const { worthChecking, dropped } = sift(claims, run);
  if (!run.verify) return { upheld: worthChecking, dropped };

  const total = worthChecking.length;
  const verifier = { ...run, files: run.wholeDiff, signal: run.deadline.all };
  const earlier = (run.earlier ?? []).map(({ finding }) => finding);
  const byStrength = [...fromChecks, ...worthChecking.map(({ finding }) => finding)];
  let done = 0;

  const check = async (claim: Claim): Promise<VerifiedFinding | Dropped> => {
    const { finding } = claim;
    const neighbours = [
      ...earlier.filter((other) => overlaps(finding, other, EARLIER_SLACK_LINES) || mayBeSameBug(finding, other)),
      ...byStrength.slice(0, byStrength.indexOf(finding)).filter((other) => mayBeSameBug(finding, other)),
    ];
    const result = await verifyClaim(claim, neighbours, verifier);
    run.onProgress({ kind: "step", step: "verify", done: ++done, total });
    return result;
  };

  if (total > 0) run.onProgress({ kind: "step", step: "verify", done, total });
  const queue = worthChecking.toSorted((a, b) => byImportance(a.finding, b.finding));
  const results = await pMap(queue, check, { concurrency: concurrencyOf(run.models, run.settings) });
  return {
    upheld: results.filter((result) => "finding" in result),
    dropped: [...dropped, ...results.filter((result) => "reason" in result)],
  };
}

/** Sets aside what no verdict could save, and word-for-word repeats. The rest come most confident first. */
function sift(claims: Claim[], run: Run): { worthChecking: Claim[]; dropped: Dropped[] } {
  const byId = new Map<string, Claim>();
  const dropped: Dropped[] = [];
  for (const claim of claims.toSorted((a, b) => byConfidence(a.finding, b.finding))) {
    const original = byId.get(claim.finding.id);
    const stopped = original ? dropAsRepeat(claim.finding, original) : applyGatesEarly(claim.finding, run);
    if (stopped) dropped.push(stopped);
    else byId.set(claim.finding.id, claim);
  }
  return { worthChecking: [...byId.values()], dropped };
}
