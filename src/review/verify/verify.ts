import { checkCitations, MAX_EVIDENCE } from "../../code/context/citations.ts";
import type { Codebase } from "../../code/context/codebase.ts";
import type { Change, FileDiff } from "../../core/change.ts";
import { fitBytes, joinSections, section } from "../../core/fence.ts";
import {
  isAtLeast,
  overlaps,
  placeOf,
  type Dropped,
  type Evidence,
  type Finding,
  type VerifiedFinding,
} from "../../core/finding.ts";
import { intentSection, standardsFor } from "../prompt/instructions.ts";
import type { Lookup } from "../../core/lookup.ts";
import type { Models } from "../../ports/model.ts";
import type { Settings } from "../../settings/settings.ts";
import { clip } from "../../core/text.ts";
import { byteLength } from "../../core/tokens.ts";
import { claimSection, openVerifierContext } from "./context.ts";
import { askWithLookups } from "./ask-with-lookups.ts";
import { verdictFormat, type Answer } from "./reply.ts";
import { verifierLimits } from "./limits.ts";

const LATENT_NOTICE = "Latent hazard: no caller or input was shown to trigger this.";
const SHARE = { intent: 0.03, standards: 0.15, neighbours: 0.08 };
const MAX_DETAIL_LENGTH = 1000;

export interface Verifier {
  change: Change;
  files: FileDiff[];
  codebase: Codebase;
  models: Models;
  settings: Settings;
  signal: AbortSignal;
}

/** Checks one claim. `neighbours` are the findings that it may repeat. A check that fails withholds the claim. */
export async function verifyClaim(
  { finding, lookups }: { finding: Finding; lookups: Lookup[] },
  neighbours: Finding[],
  verifier: Verifier,
): Promise<VerifiedFinding | Dropped> {
  const { files, codebase, models, signal } = verifier;
  const { brief, system, output, caseBytes } = verifierLimits(models.profiles.verify);
  const shared = describeRun(verifier, caseBytes);
  const outcome = await askWithLookups({
    model: models.verify,
    request: { system, shared: shared || undefined, format: verdictFormat(brief), outputTokens: output, signal },
    open: (maxBytes) =>
      openVerifierContext({
        finding,
        files,
        codebase,
        maxBytes,
        preamble: preambleFor(finding, neighbours, verifier, maxBytes),
      }),
    maxBytes: caseBytes - byteLength(shared),
    lookups,
  });
  if (!outcome.ok) return { ...finding, reason: "unverified", detail: outcome.message };

  const { answer } = outcome;
  if (!answer.grounded) {
    const detail = clip(answer.explanation, MAX_DETAIL_LENGTH) || "The code does not bear it out.";
    return { ...finding, reason: "ungrounded", detail };
  }
  // The verdict is paid for; quotes that can no longer be checked are only left out.
  const proof = await checkCitations(answer.evidence, files, codebase).catch(() => []);
  return { finding: applyVerdict(finding, answer, proof), sameAs: answer.sameAs, differentFrom: answer.differentFrom };
}

function describeRun({ change, settings }: Verifier, caseBytes: number): string {
  return joinSections([
    settings.profile === "assertive" ? "This team invites advisory findings." : "",
    section(
      "The team's coding standards",
      "standards",
      fitBytes(settings.codingStandards ?? "", caseBytes * SHARE.standards),
    ),
    intentSection(change, Math.floor(caseBytes * SHARE.intent)),
  ]);
}

function preambleFor(finding: Finding, neighbours: Finding[], { settings }: Verifier, maxBytes: number): string {
  const others = neighbours.map(
    ({ id, path, startLine, title, message }) => `id ${id}, ${path}:${startLine}: ${title}. ${message}`,
  );
  return joinSections([
    claimSection(finding, maxBytes),
    section(
      "The team's instructions for this file",
      "standards",
      fitBytes(standardsFor([finding.path], settings), maxBytes * SHARE.standards),
    ),
    section(
      "Other findings that may be the same bug",
      "findings",
      fitBytes(others.join("\n"), maxBytes * SHARE.neighbours),
    ),
  ]);
}

function applyVerdict(finding: Finding, answer: Answer, proof: Evidence[]): Finding {
  const severity = answer.severity ?? finding.severity;
  const checked = {
    ...finding,
    suggestion: answer.fixValid ? finding.suggestion : null,
    evidence: distinctEvidence([...proof, ...finding.evidence], finding),
  };
  if (answer.impactConfirmed) return { ...checked, severity, proof: "confirmed" };
  const message = `${LATENT_NOTICE} ${finding.message}`;
  return { ...checked, message, severity: isAtLeast(severity, "low") ? "low" : severity, proof: "latent" };
}

/** Each place once, and not the finding's own lines, which its reader already sees. */
function distinctEvidence(evidence: Evidence[], finding: Finding): Evidence[] {
  const kept: Evidence[] = [];
  for (const item of evidence) {
    const repeatsFinding =
      overlaps(placeOf(item), finding) && item.startLine >= finding.startLine && item.endLine <= finding.endLine;
    if (!repeatsFinding && !kept.some((other) => overlaps(placeOf(other), placeOf(item)))) kept.push(item);
  }
  return kept.slice(0, MAX_EVIDENCE);
}
