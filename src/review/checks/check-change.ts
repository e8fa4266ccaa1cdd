import { runChecks } from "./run.ts";
import { messageOf } from "../../core/error.ts";
import type { Finding } from "../../core/finding.ts";
import type { Unread } from "../../core/report.ts";
import type { Triaged } from "../plan/review-plan.ts";
import type { ReviewJob } from "../job.ts";

/** No model reads these, but a conflict marker in a lockfile or a committed key still matters. */
const STILL_CHECKED: Unread["reason"][] = ["lockfile", "secret-file", "no-content"];

export interface Checked {
  findings: Finding[];
  faults: string[];
}

/** The built-in checks, on the unmasked change. Never rejects: their failure must not cost the model's findings. */
export async function checkChange({ change, wholeDiff, source }: ReviewJob, { unread }: Triaged): Promise<Checked> {
  const files = change.files.filter(({ path }) => {
    const why = unread.get(path);
    return !why || STILL_CHECKED.includes(why.reason);
  });
  try {
    return { findings: await runChecks({ files, wholeDiff: wholeDiff ?? change.files, source }), faults: [] };
  } catch (error) {
    return { findings: [], faults: [`The built-in checks failed: ${messageOf(error)}`] };
  }
}
