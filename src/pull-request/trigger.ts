import type { NewComment } from "../ports/forge.ts";
import { parseCommands } from "./command.ts";

/** Why a run takes place. A login is checked for write permission before anything is done on its word. */
export type Trigger =
  /** Opened, pushed to, retargeted or run again: review what has not been reviewed. */
  | { kind: "push" }
  /** Out of draft: review it all. */
  | { kind: "ready" }
  | CommentTrigger
  /** Record the last dismissals. */
  | { kind: "merged" };

export interface CommentTrigger {
  /**
   * `request`: look again, also at a draft, a `skip` match or a paused pull request. `resume`: as a push.
   * `comment`, `dismissal`: answer, and bring the summary and the status up to date.
   */
  kind: "request" | "resume" | "comment" | "dismissal";
  by: string;
  commentId?: string;
  /** The service's queue holds no text, so there it is read from the forge. */
  body?: string;
}

/** Undefined for a comment that does not address us. Every run answers comments and applies dismissals. */
export function triggerOfComment({ id, author, body, inThread }: NewComment): Trigger | undefined {
  const names = parseCommands(body, inThread).map(({ name }) => name);
  if (names.length === 0) return undefined;
  const other = names.every((name) => name === "dismiss") ? "dismissal" : "comment";
  const kind = names.includes("review") ? "request" : names.includes("resume") ? "resume" : other;
  return { kind, by: author, commentId: id, body };
}

export function asksForReview({ kind }: Trigger): boolean {
  return ["push", "ready", "request", "resume"].includes(kind);
}
