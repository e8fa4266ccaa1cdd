import type { FileDiff } from "../core/change.ts";
import { redactDiffs, redactingSource, redactText } from "../code/secrets/redact.ts";
import { isSecretFile } from "../code/secrets/secret-files.ts";
import type { Triaged } from "./plan/review-plan.ts";
import type { ReviewJob } from "./job.ts";

/** A job with its secrets masked. No stage that talks to a model is given any other. */
export interface SafeJob extends ReviewJob {
  triaged: Triaged;
  /** The diffs that findings are located in. */
  wholeDiff: FileDiff[];
}

export async function redactJob(job: ReviewJob, { kept, unread }: Triaged): Promise<SafeJob> {
  const { change, source, wholeDiff } = job;
  const [files, title, description, commitMessages] = await Promise.all([
    redactDiffs(kept, source),
    redactText(change.title),
    redactText(change.description),
    Promise.all(change.commitMessages.map((message) => redactText(message))),
  ]);
  return {
    ...job,
    change: { ...change, title, description, commitMessages },
    source: redactingSource(source, wholeDiff ?? change.files),
    triaged: { kept: files, unread },
    wholeDiff: wholeDiff ? await redactDiffs(withoutSecretFiles(wholeDiff), source) : files,
  };
}

export function withoutSecretFiles(files: FileDiff[]): FileDiff[] {
  return files.filter(({ path, oldPath = path }) => !isSecretFile(path) && !isSecretFile(oldPath));
}
