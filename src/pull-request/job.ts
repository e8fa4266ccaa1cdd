import type { Contents, Forge, PullRequest } from "../ports/forge.ts";
import type { Models } from "../ports/model.ts";
import type { NotReviewed } from "../core/outcome.ts";
import type { OnProgress, Review } from "../core/report.ts";
import type { Learning, Settings } from "../settings/settings.ts";
import type { Warning } from "../core/warning.ts";
import type { CanWrite } from "./dismissals.ts";
import type { Trigger } from "./trigger.ts";

/** A pull request at one head, and the rules under which it is read. */
export interface PullRequestContext {
  forge: Forge;
  canWrite: CanWrite;
  trigger: Trigger;
  pullRequest: PullRequest;
  contents: Contents;
  settings: Settings;
  /** Those of the default branch's learnings file. */
  learnings: Learning[];
  /** What the summary should say about the settings. */
  warnings: Warning[];
  verify: boolean;
}

export interface PullRequestJob extends PullRequestContext {
  /** Called only when a model is needed. Every call gives the same models, so that one cap covers the run. */
  openModels(): Promise<Models | undefined>;
  /** Sees what was read before anything is written, and may pass the pull request over after all. */
  screenReview?: (review: Review, subject: PullRequestContext) => NotReviewed | undefined;
  /** False writes nothing. */
  post: boolean;
  signal?: AbortSignal;
  onProgress?: OnProgress;
}
