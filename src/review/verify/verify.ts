import { checkCitations, MAX_EVIDENCE } from "../../code/context/citations.ts";
import type { Guidelines } from "../../code/context/guidelines.ts";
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
import { clip } from "../../core/text.ts";
import { isSerious, outlivesDismissals } from "../../findings/policy.ts";
import type { Learning } from "../../settings/settings.ts";
import { FACTS_FOR_VERIFIER, showFacts } from "../facts.ts";
import { boundedWords, type Claim } from "../find/locate.ts";
import type { ModelSession } from "../model-session.ts";
import { fileRules, intentSection, issuesSection, languageNotice, teamRules } from "../prompt/instructions.ts";
import { askWithLookups, type Question } from "./ask-with-lookups.ts";
import { claimSection, diffSection } from "./context.ts";
import { NEIGHBOURS_TASK } from "./prompt.ts";
import type { VerifierReply } from "./reply.ts";
import { verifierTask } from "./task.ts";

const LATENT_NOTICE = "Latent hazard: no caller or input was shown to trigger this.";
const SHARE = { intent: 0.015, teamRules: 0.25, fileRules: 0.12, neighbours: 0.08, facts: 0.12, issues: 0.08 };
const MAX_DETAIL_LENGTH = 1000;

/** What the verifier is told of the rest of the review. */
export interface Surroundings {
  /** The findings that the claim may repeat. */
  neighbours: Finding[];
  /** All claims on its file, itself included. */
  onSameFile: Finding[];
  /** Those that the finder had. */
  guidelines: Guidelines;
  learnings?: Learning[];
  /** Sections that follow the claim. */
  more?: (maxBytes: number) => string;
}

/** Checks one claim. A check that fails withholds it. */
export async function verifyClaim(
  claim: Claim,
  surroundings: Surroundings,
  models: ModelSession,
): Promise<VerifiedFinding | Dropped> {
  const { finding } = claim;
  const { codebase, profiles, settings } = models;
  const { caseBytes } = verifierTask(profiles, settings);
  const facts = await showFacts(surroundings.learnings ?? [], [finding], caseBytes * SHARE.facts);
  const task = verifierTask(profiles, settings, facts.section !== "");
  const reply = await askWithLookups(task, questionOn(claim, surroundings, facts.section, models), models);
  if (!reply.ok || reply.value.grounded === undefined) {
    const detail = reply.ok ? "The verifier kept asking for code and gave no verdict." : reply.message;
    return { ...finding, reason: "unverified", detail, undecided: true };
  }

  const answer = reply.value;
  // It has turned out to be beyond the reach of facts, so it gets a verdict that none has touched.
  if (facts.section !== "" && outlivesDismissals({ ...finding, severity: answer.severity ?? finding.severity })) {
    return verifyClaim(claim, { ...surroundings, learnings: [] }, models);
  }
  const fact = facts.lines[(answer.coveredBy ?? 0) - 1];
  if (fact) return { ...finding, reason: "learned", detail: `It is covered by the learned fact ${fact}.` };
  // That the repository cannot show a fact is no reason to think it false.
  const isUnsettled = answer.restsOn !== null && isSerious(finding, settings);
  if (!answer.grounded && !isUnsettled) {
    const detail = clip(answer.explanation, MAX_DETAIL_LENGTH) || "The code does not bear it out.";
    return { ...finding, reason: "ungrounded", detail };
  }
  // The verdict is paid for; quotes that can no longer be checked are only left out.
  const proof = await checkCitations(answer.evidence, codebase.files, codebase).catch(() => []);
  return { finding: applyVerdict(finding, answer, proof), sameAs: answer.sameAs, differentFrom: answer.differentFrom };
}

function questionOn(
  { finding, lookups }: Claim,
  { neighbours, onSameFile, guidelines, more }: Surroundings,
  facts: string,
  { change, settings }: ModelSession,
): Question {
  const others = neighbours.map(
    ({ id, path, startLine, title, message }) => `id ${id}, ${path}:${startLine}: ${title}. ${message}`,
  );
  const file = change.files.find(({ path }) => path === finding.path);
  const texts: Question["texts"] = (maxBytes) => ({
    shared: joinSections([
      settings.profile === "assertive" ? "This team invites advisory findings: an accurate one is not taste." : "",
      languageNotice(settings),
      teamRules(settings, guidelines, maxBytes * SHARE.teamRules),
      intentSection(change, Math.floor(maxBytes * SHARE.intent)),
      issuesSection(change, maxBytes * SHARE.issues),
    ]),
    prefix: joinSections([
      fileRules([finding.path], settings, guidelines, maxBytes * SHARE.fileRules),
      diffSection(onSameFile, file, maxBytes),
    ]),
    preamble: joinSections([
      claimSection(finding, maxBytes),
      more?.(maxBytes) ?? "",
      section(
        "Other findings that may be the same bug",
        "findings",
        fitBytes(others.join("\n"), maxBytes * SHARE.neighbours),
      ),
      others.length > 0 ? NEIGHBOURS_TASK : "",
      facts && `${facts}\n${FACTS_FOR_VERIFIER}`,
    ]),
  });
  return { finding, lookups, texts };
}

function applyVerdict(claimed: Finding, answer: VerifierReply, proof: Evidence[]): Finding {
  const finding = answer.correction ? { ...claimed, ...boundedWords(answer.correction) } : claimed;
  const severity = answer.severity ?? finding.severity;
  const checked = {
    ...finding,
    suggestion: answer.fixValid ? finding.suggestion : null,
    evidence: distinctEvidence([...proof, ...finding.evidence], finding),
  };
  if (answer.restsOn !== null) {
    const message = `${finding.message}\n\nTo settle it, check this outside the repository: ${clip(answer.restsOn, MAX_DETAIL_LENGTH)}`;
    return { ...checked, message, severity, proof: "unsettled" };
  }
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
