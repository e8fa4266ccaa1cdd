import type { Codebase } from "../code/context/codebase.ts";
import type { Models } from "../ports/model.ts";
import type { OnProgress } from "../core/report.ts";
import { limitOf, type Settings } from "../settings/settings.ts";
import type { Deadline } from "./deadline.ts";
import type { SafeJob } from "./redact.ts";

/** What the steps of one review with a model share. */
export interface Run extends SafeJob {
  models: Models;
  codebase: Codebase;
  deadline: Deadline;
  onProgress: OnProgress;
}

export function concurrencyOf({ profiles }: Models, settings: Settings): number {
  return profiles.review.small ? 1 : limitOf(settings, "reviewConcurrency");
}
