import {
  byImportance,
  isAtLeast,
  overlaps,
  type Dropped,
  type Finding,
  type Symptom,
  type VerifiedFinding,
} from "../core/finding.ts";
import { shortHash } from "../core/text.ts";
import { hasStatus, isOpen, type Memory, type Tracked } from "./memory.ts";
import { asHidden, type Policy } from "./policy.ts";
import { isBetterProven, isWorse, sameBug, sameText, sharesWording, type FindingAtCommit } from "./same-bug.ts";

const MAX_SYMPTOMS = 5;

/** One bug: what memory tracks of it, and the accounts of it that this reading gave. */
interface Bug {
  tracked: Tracked;
  remembered: FindingAtCommit | undefined;
  accounts: FindingAtCommit[];
}

/**
 * Adds verified findings to memory. Each comes out once: as a finding, or dropped with its reason. The worst account of
 * a bug leads, and the others stay readable as its symptoms.
 */
export function merge(
  memory: Memory,
  verified: VerifiedFinding[],
  head: string,
  policy: Policy,
): { memory: Memory; dropped: Dropped[] } {
  const bugs = memory.findings.map((tracked): Bug => ({ tracked, remembered: tracked, accounts: [] }));
  const takenIds = new Set([...memory.retiredIds, ...memory.findings.map(({ finding }) => finding.id)]);
  const dropped: Dropped[] = [];

  for (const account of verified.map((each) => ({ ...each, head })).sort(strongestFirst)) {
    const { finding } = account;
    // Before any merging, so that a copy which the settings hide cannot take a visible one with it.
    const hidden = asHidden(finding, policy);
    const bug = hidden ? undefined : findBug(account, bugs, policy);
    if (hidden) {
      dropped.push(hidden);
    } else if (!bug) {
      const first = { ...finding, id: takeId(finding.id, takenIds) };
      const tracked = { finding: first, head, provenAt: head, needsRecheck: false };
      bugs.push({ tracked, remembered: undefined, accounts: [account] });
    } else if (!isOpen(bug.tracked)) {
      dropped.push(asRepeat(finding, bug.tracked));
    } else {
      const leads = bug.accounts.length === 0 && takesOver(finding, bug.tracked.finding, policy);
      if (!leads) dropped.push(asRepeat(finding, bug.tracked));
      bug.tracked = leads ? replaceAccount(bug.tracked, account) : addAccount(bug, finding);
      bug.accounts.push(account);
    }
  }
  return { memory: { ...memory, findings: bugs.map(({ tracked }) => tracked) }, dropped };
}

export function asRepeat(finding: Finding, original: Pick<Tracked, "finding" | "closure">): Dropped {
  const { id, title } = original.finding;
  const status = original.closure?.status;
  const reason = status === undefined ? "duplicate" : status === "dismissed" ? "dismissed" : "ungrounded";
  return { ...finding, reason, detail: `It repeats "${title}"${status ? `, which was ${status}` : ""}.`, sameAs: id };
}

function strongestFirst({ finding: a }: VerifiedFinding, { finding: b }: VerifiedFinding): number {
  const byProof = Number(isBetterProven(b, a)) - Number(isBetterProven(a, b));
  return (a.severity === b.severity && byProof) || byImportance(a, b);
}

function findBug(account: FindingAtCommit, bugs: Bug[], policy: Policy): Bug | undefined {
  // A hidden finding that says more than this one must not give way to it, nor take it along.
  const staysApart = ({ finding }: Tracked): boolean =>
    asHidden(finding, policy) !== undefined &&
    (isWorse(finding, account.finding) || isBetterProven(finding, account.finding));
  const eligible = bugs.filter(({ tracked }) => (isOpen(tracked) ? !staysApart(tracked) : covers(tracked, account)));
  return (
    eligible.find(({ remembered }) => remembered && remembered.finding.id === account.sameAs) ??
    eligible.find(({ remembered }) => remembered && sameBug(account, remembered, "two readings")) ??
    eligible.find(({ accounts }) => accounts.some((other) => sameBug(account, other, "one reading")))
  );
}

/** A dismissal covers what was dismissed, and nothing worse. So does a refutation, until the code changes. */
function covers(closed: Tracked, account: FindingAtCommit): boolean {
  const { finding } = account;
  const stillHolds = hasStatus(closed, "dismissed") || (hasStatus(closed, "refuted") && !closed.needsRecheck);
  if (!stillHolds || isWorse(finding, closed.finding)) return false;
  // Another secret on the line of a dismissed one is another leak.
  if (finding.origin === "check" && !sameText(finding, closed.finding)) return false;
  // Lines and category alone are too little to keep a serious finding out of the gate.
  return !isAtLeast(finding.severity, "high") || sameBug(account, closed, "one reading");
}

function takesOver(finding: Finding, earlier: Finding, policy: Policy): boolean {
  if (isWorse(finding, earlier) || asHidden(earlier, policy)) return true;
  return isBetterProven(finding, earlier) && !isWorse(earlier, finding);
}

/** The finding keeps its id and its comment. */
function replaceAccount(tracked: Tracked, { finding, head }: FindingAtCommit): Tracked {
  const earlier = tracked.finding;
  const lead: Finding = { ...finding, id: earlier.id, state: earlier.state };
  // A latent or unchecked account is only this one, before its harm was shown.
  const symptoms = [...(earlier.proof === "confirmed" ? [earlier] : []), ...(earlier.symptoms ?? [])];
  const placement = tracked.placement === "posted" ? "posted" : undefined;
  return { finding: symptoms.reduce(withSymptom, lead), head, provenAt: head, needsRecheck: false, placement };
}

function addAccount({ tracked, remembered, accounts }: Bug, finding: Finding): Tracked {
  const lead = tracked.finding;
  // Each reading words a known bug anew, which is no news.
  const isRewording = remembered && accounts.length === 0 && overlaps(finding, lead) && !isWorse(lead, finding);
  return isRewording ? tracked : { ...tracked, finding: withSymptom(lead, finding) };
}

function withSymptom(lead: Finding, { title, message, path, startLine }: Symptom): Finding {
  const symptom = { title, message, path, startLine };
  const { symptoms = [] } = lead;
  const isKnown = [lead, ...symptoms].some((other) => other.path === path && sharesWording(other, symptom));
  return isKnown || symptoms.length >= MAX_SYMPTOMS ? lead : { ...lead, symptoms: [...symptoms, symptom] };
}

/** An id hashes place and wording, so a bug that was fixed and came back would get its old one. */
export function takeId(wanted: string, takenIds: Set<string>): string {
  let id = wanted;
  while (takenIds.has(id)) id = shortHash(id);
  takenIds.add(id);
  return id;
}
