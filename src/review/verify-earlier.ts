import pMap from "p-map";
import { createCodebase } from "../code/context/codebase.ts";
import type { Dropped, Finding } from "../core/finding.ts";
import type { Models } from "../ports/model.ts";
import { verifyClaim } from "./verify/verify.ts";
import type { VerifiedFinding } from "../core/finding.ts";
import type { ReviewJob } from "./job.ts";
import { maskingReplies } from "./mask-replies.ts";
import { redactJob } from "./redact.ts";
import { concurrencyOf } from "./run.ts";

/** Gives findings that were reported unchecked the verification that they missed. */
export async function verifyEarlier(
  findings: Finding[],
  job: ReviewJob & { models: Models; signal: AbortSignal },
): Promise<(VerifiedFinding | Dropped)[]> {
  const { models, settings, signal } = job;
  const { change, source, wholeDiff: files } = await redactJob(job, { kept: [], unread: new Map() });
  const codebase = createCodebase(source, files);
  const verifier = { change, files, codebase, models: maskingReplies(models), settings, signal };
  try {
    return await pMap(findings, (finding) => verifyClaim({ finding, lookups: [] }, [], verifier), {
      concurrency: concurrencyOf(models, settings),
    });
  } finally {
    codebase.close();
  }
}
