import type { NotReviewed } from "../core/outcome.ts";
import type { Review } from "../core/report.ts";
import type { Warning } from "../core/warning.ts";
import type { Contents, Forge, PullRequest } from "../ports/forge.ts";
import type { Models } from "../ports/model.ts";
import type { SessionOptions } from "../review/session.ts";
import type { Settings } from "../settings/settings.ts";
import type { CanWrite } from "./dismissals.ts";
import type { Checkpoint } from "./stored-format.ts";
import type { Trigger } from "./trigger.ts";

/** A pull request at one head, and the rules under which it is read. Its `learnings` are the default branch's. */
export interface PullRequestContext extends Pick<
  SessionOptions,
  "settings" | "folders" | "learnings" | "verify" | "openSandbox"
> {
  forge: Forge;
  canWrite: CanWrite;
  trigger: Trigger;
  pullRequest: PullRequest;
  contents: Contents;
  /** What the summary should say about the settings. */
  warnings: Warning[];
  /** Told once the summary is written. */
  onRecorded?: (run: RecordedRun) => void;
}

export interface RecordedRun {
  before: Checkpoint | undefined;
  after: Checkpoint | undefined;
  /** The run that follows the merge. */
  isMerge: boolean;
}

export interface PullRequestJob extends PullRequestContext, Pick<SessionOptions, "download" | "signal" | "onProgress"> {
  /** `askAgain` goes past the reply cache. */
  openModels?: (settings: Settings, options: { askAgain: boolean }) => Promise<Models | undefined>;
  /** For the last writes of a run whose signal has stopped `forge`. */
  reopenForge?: () => Promise<Forge>;
  /** Why there is to be no review. Comments are answered all the same. */
  passedOver?: NotReviewed;
  /** Called before anything is written if the endpoint turned the run away for want of a key. It may pass it over. */
  onKeyWanted?: (review: Review, context: PullRequestContext) => NotReviewed | undefined;
  /** False writes nothing. */
  post: boolean;
}
