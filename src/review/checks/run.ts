import type { Hunk } from "../../core/change.ts";
import { byImportance, type Evidence, type Finding } from "../../core/finding.ts";
import { shortHash } from "../../core/text.ts";
import { redactSnippet, redactText } from "../../code/secrets/redact.ts";
import { isSecretFile } from "../../code/secrets/secret-files.ts";
import { addedSecret } from "./added-secret.ts";
import { bidiControl } from "./bidi-control.ts";
import { brokenDataFile } from "./broken-data-file.ts";
import { brokenImport } from "./broken-import.ts";
import type { Check, CheckJob, Flaw } from "./check.ts";
import { conflictMarker } from "./conflict-marker.ts";

const CHECKS = [addedSecret, conflictMarker, bidiControl, brokenDataFile, brokenImport];

/** The findings that need no model. The input is raw; nothing in the output holds a secret. */
export async function runChecks(job: CheckJob): Promise<Finding[]> {
  // Only the check for secrets sees secret files, so no other can quote one.
  const withoutSecretFiles = { ...job, files: job.files.filter(({ path }) => !isSecretFile(path)) };
  const hunksOf = new Map(job.wholeDiff.map(({ path, hunks }) => [path, hunks]));
  const findings: Finding[] = [];
  for (const check of CHECKS) {
    for (const flaw of await check.run(check === addedSecret ? job : withoutSecretFiles)) {
      findings.push(await toFinding(flaw, check, hunksOf.get(flaw.path) ?? []));
    }
  }
  return findings.sort(byImportance);
}

async function toFinding(flaw: Flaw, { category, rule }: Check, hunks: Hunk[]): Promise<Finding> {
  const { path, startLine, endLine, severity } = flaw;
  const ruleId = `${category}/${rule}`;
  const snippet = await redactSnippet(flaw.snippet);
  const title = await redactText(flaw.title);
  return {
    id: shortHash(ruleId, path, startLine, title, snippet),
    origin: "check",
    state: "new",
    ruleId,
    title,
    message: await redactText(flaw.message),
    path,
    side: "RIGHT",
    startLine,
    endLine,
    severity,
    category,
    confidence: 1,
    suggestion: null,
    evidence: await Promise.all((flaw.evidence ?? []).map(redactEvidence)),
    snippet,
    inDiff: hunks.some(({ newStart, newCount }) => newStart <= startLine && endLine < newStart + newCount),
    proof: "confirmed",
    likelihood: null,
    ...(flaw.digest && { digest: flaw.digest }),
  };
}

async function redactEvidence(evidence: Evidence): Promise<Evidence> {
  return { ...evidence, snippet: await redactSnippet(evidence.snippet) };
}
