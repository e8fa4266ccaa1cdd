import type { NotReviewed } from "../core/outcome.ts";
import type { Review } from "../core/report.ts";
import type { Warning } from "../core/warning.ts";
import type { Contents, Forge, PullRequest } from "../ports/forge.ts";
import type { SessionOptions } from "../review/session.ts";
import type { CanWrite } from "./dismissals.ts";
import type { Trigger } from "./trigger.ts";

/** A pull request at one head, and the rules under which it is read. Its `learnings` are the default branch's. */
export interface PullRequestContext extends Pick<SessionOptions, "settings" | "learnings" | "verify" | "openSandbox"> {
  forge: Forge;
  canWrite: CanWrite;
  trigger: Trigger;
  pullRequest: PullRequest;
  contents: Contents;
  /** What the summary should say about the settings. */
  warnings: Warning[];
}

export interface PullRequestJob
  extends PullRequestContext, Pick<SessionOptions, "openModels" | "download" | "signal" | "onProgress"> {
  /** Called before anything is written if the endpoint turned the run away for want of a key. It may pass it over. */
  onKeyWanted?: (review: Review, context: PullRequestContext) => NotReviewed | undefined;
  /** False writes nothing. */
  post: boolean;
}
