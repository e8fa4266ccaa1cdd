import type { Guidelines } from "../../code/context/guidelines.ts";
import { byImportance, type Dropped, type Finding, type Verdict, type VerifiedFinding } from "../../core/finding.ts";
import { closeOnEvidence, hasStatus, isOpen, type Tracked } from "../../findings/memory.ts";
import { asRepeat } from "../../findings/merge.ts";
import { asHidden, asHiddenAnyway } from "../../findings/policy.ts";
import { isWorse, mayBeSameBug } from "../../findings/same-bug.ts";
import type { Checked } from "../checks/check-change.ts";
import type { Claim } from "../find/locate.ts";
import type { Found } from "../find/read-scope.ts";
import type { ModelSession } from "../model-session.ts";
import { awaitsVerdict, mayBeRechecked, openReader } from "../recall.ts";
import type { ChangeUnderReview, Session } from "../session.ts";
import { recheck } from "./recheck.ts";
import { verifyClaim } from "./verify.ts";

export const NO_GUIDELINES: Guidelines = { general: "", forPaths: () => "", files: [], warnings: [] };

interface Input {
  change: ChangeUnderReview;
  found: Found;
  checked: Checked;
}

interface Verified {
  /** Memory's findings, with this run's verdicts. */
  tracked: Tracked[];
  /** What is to be merged into them, the checks' findings included. */
  findings: VerifiedFinding[];
  dropped: Dropped[];
}

/** Gets a verdict on each new claim, and on each remembered finding that is due one, side by side. */
export async function verifyAll(input: Input, session: Session, models: ModelSession | undefined): Promise<Verified> {
  const { change, found, checked } = input;
  const { claims, dropped } = dropBeforeVerifying(found.claims, checked.tracked, session);
  const tracked = [...checked.tracked];
  const verdicts = new Map<Claim, Verdict>();

  const guidelines = found.guidelines ?? NO_GUIDELINES;
  const earlier = tracked.filter((each) => !hasStatus(each, "fixed")).map(({ finding }) => finding);
  const { learnings } = session;
  const byStrength = claims.map(({ finding }) => finding);
  const verify = async (claim: Claim, index: number): Promise<void> => {
    if (!models) return;
    const { finding } = claim;
    const stronger = [...earlier, ...checked.findings, ...byStrength.slice(0, index)];
    const neighbours = stronger.filter((other) => mayBeSameBug(finding, other));
    const onSameFile = byStrength.filter(({ path }) => path === finding.path);
    const ask = (): Promise<Verdict> => verifyClaim(claim, { neighbours, onSameFile, guidelines, learnings }, models);
    verdicts.set(claim, await (session.reuseVerdict?.(finding, ask) ?? ask()));
  };
  const settle = async (each: Tracked, index: number): Promise<void> => {
    const isDue = each.needsRecheck || wasMissed(each, input, session);
    const rechecked = isDue ? await recheck(each, await openReader(change, session), models) : each;
    const isUnchecked = !rechecked.needsRecheck && awaitsVerdict(rechecked, session);
    tracked[index] = isUnchecked && models ? await verifyLate(rechecked, guidelines, models) : rechecked;
  };

  // What stands comes first, then the most important claims, in case money or time runs out.
  const jobs = [
    ...tracked.flatMap((each, index) =>
      awaitsVerdict(each, session) || wasMissed(each, input, session) ? () => settle(each, index) : [],
    ),
    ...(session.verify ? claims.map((claim, index) => () => verify(claim, index)) : []),
  ];
  await (models ? models.each("verify", jobs, (job) => job()) : Promise.all(jobs.map((job) => job())));

  const results = claims.map((claim) => verdicts.get(claim) ?? { finding: claim.finding });
  return {
    tracked,
    findings: [...checked.findings.map((finding) => ({ finding })), ...results.filter((each) => "finding" in each)],
    dropped: [...dropped, ...results.filter((each) => "reason" in each)],
  };
}

/** Sets aside what no verdict could save, and word-for-word repeats. The rest come most important first. */
function dropBeforeVerifying(
  all: Claim[],
  tracked: Tracked[],
  session: Session,
): { claims: Claim[]; dropped: Dropped[] } {
  const byId = new Map<string, Claim>();
  const dropped: Dropped[] = [];
  for (const claim of all.toSorted((a, b) => byImportance(a.finding, b.finding))) {
    const { finding } = claim;
    const original = byId.get(finding.id) ?? tracked.find((each) => hasVerdictOn(finding, each, session));
    const stopped = asHiddenAnyway(finding, session) ?? (original && asRepeat(finding, original));
    if (stopped) dropped.push(stopped);
    else byId.set(finding.id, claim);
  }
  return { claims: [...byId.values()], dropped };
}

/** The same words about the same code were verified before, so a second verdict would be paid for twice. */
function hasVerdictOn(claim: Finding, tracked: Tracked, session: Session): boolean {
  const { finding, needsRecheck, provenAt } = tracked;
  const keys = ["path", "side", "startLine", "snippet", "ruleId", "title"] as const;
  const isSame = claim.id === finding.id || keys.every((key) => claim[key] === finding[key]);
  if (needsRecheck || hasStatus(tracked, "fixed") || !isSame) return false;
  if (finding.proof === "unchecked" || asHidden(finding, session)) return false;
  return !isWorse(claim, finding) && (finding.proof === "confirmed" || provenAt === session.head);
}

/** Without history, the only sign of a fix in another file is that a new reading no longer finds the bug. */
function wasMissed(tracked: Tracked, { change, found }: Input, session: Session): boolean {
  const { finding, provenAt } = tracked;
  if (change.head !== null || finding.origin === "check" || provenAt === session.head || !isOpen(tracked)) return false;
  const wasRead = found.files.some(({ path, outcome }) => path === finding.path && outcome === "reviewed");
  return (
    wasRead && mayBeRechecked(tracked, session) && !found.claims.some((claim) => mayBeSameBug(claim.finding, finding))
  );
}

/** Gives a finding that was reported unchecked the verification that it missed. */
async function verifyLate(tracked: Tracked, guidelines: Guidelines, models: ModelSession): Promise<Tracked> {
  const { finding, head } = tracked;
  const verdict = await verifyClaim(
    { finding, lookups: [] },
    { neighbours: [], onSameFile: [finding], guidelines },
    models,
  );
  if ("finding" in verdict) return { ...tracked, finding: verdict.finding, provenAt: head };
  return verdict.undecided ? { ...tracked, needsRecheck: true } : closeOnEvidence(tracked, "refuted", verdict.detail);
}
