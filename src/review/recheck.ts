import pMap from "p-map";
import { createCodebase } from "../code/context/codebase.ts";
import type { FileDiff } from "../core/change.ts";
import type { Finding } from "../core/finding.ts";
import type { Models } from "../ports/model.ts";
import type { Settings } from "../settings/settings.ts";
import type { Source } from "../ports/source.ts";
import { redactDiffs, redactingSource } from "../code/secrets/redact.ts";
import { claimSection, openVerifierContext } from "./verify/context.ts";
import { askWithLookups } from "./verify/ask-with-lookups.ts";
import { RECHECK_SYSTEM } from "./verify/prompt.ts";
import { recheckFormat } from "./verify/reply.ts";
import { verifierLimits } from "./verify/limits.ts";
import { withoutSecretFiles } from "./redact.ts";
import { concurrencyOf } from "./run.ts";

export interface RecheckJob {
  /** With their places mapped to this head, and their snippets as they were. */
  findings: Finding[];
  /** The pull request's whole diff. */
  files: FileDiff[];
  source: Source;
  settings: Settings;
  models: Models;
  signal?: AbortSignal;
}

type Standing = "fixed" | "stands" | "unknown";

/** Checks earlier findings against the code as it is now. Only a positive verdict counts as fixed. */
export async function recheckFindings(job: RecheckJob): Promise<Map<string, Standing>> {
  const { findings, source, settings, models, signal } = job;
  const files = await redactDiffs(withoutSecretFiles(job.files), source);
  const codebase = createCodebase(redactingSource(source, job.files), files);
  const { output, caseBytes } = verifierLimits(models.profiles.verify);

  const recheck = async (earlier: Finding): Promise<[string, Standing]> => {
    // Old evidence is a place to look, no longer a fact.
    const finding = {
      ...earlier,
      suggestion: null,
      evidence: earlier.evidence.map((item) => ({ ...item, snippet: "(no longer there)" })),
    };
    const outcome = await askWithLookups({
      model: models.verify,
      request: { system: RECHECK_SYSTEM, format: recheckFormat(), outputTokens: output, signal },
      open: (maxBytes) =>
        openVerifierContext({ finding, files, codebase, maxBytes, preamble: claimSection(finding, maxBytes) }),
      maxBytes: caseBytes,
      lookups: [],
    });
    if (!outcome.ok) return [finding.id, "unknown"];
    return [finding.id, outcome.answer.grounded ? "stands" : "fixed"];
  };

  try {
    return new Map(await pMap(findings, recheck, { concurrency: concurrencyOf(models, settings) }));
  } finally {
    codebase.close();
  }
}
