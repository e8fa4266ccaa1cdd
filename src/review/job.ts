import type { Change, FileDiff } from "../core/change.ts";
import type { EarlierFinding } from "../core/finding.ts";
import type { ModelProfiles, Models } from "../ports/model.ts";
import type { OnProgress } from "../core/report.ts";
import type { Learning, Settings } from "../settings/settings.ts";
import type { Source } from "../ports/source.ts";

interface Job {
  change: Change;
  source: Source;
  settings: Settings;
  /** False reports located candidates unchecked. */
  verify: boolean;
}

export interface PlanJob extends Job {
  /** Undefined when there is no model. */
  profiles: ModelProfiles | undefined;
}

export interface ReviewJob extends Job {
  /** Undefined when there is no model: only the built-in checks run. */
  models: Models | undefined;
  learnings: Learning[];
  /** The whole diff, when `change` is only its newest part. Findings are anchored on it. */
  wholeDiff?: FileDiff[];
  /** With their places mapped to this head. */
  earlier?: EarlierFinding[];
  /** On abort, what is finished is returned as `incomplete`. */
  signal?: AbortSignal;
  onProgress?: OnProgress;
}
