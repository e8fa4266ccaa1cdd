import type { NewComment } from "../ports/forge.ts";
import { parseCommands } from "./command.ts";

/** Why a run takes place. A login is checked for write permission before anything is done on its word. */
export type Trigger =
  /** Opened, pushed to, retargeted or run again: review what has not been reviewed. */
  | { kind: "push" }
  /** Out of draft: review it all. */
  | { kind: "ready" }
  /** `/reticle review`: as a push, but also for a draft or a `skip` match. */
  | { kind: "request"; by: string; commentId?: string }
  /** `/reticle dismiss`: bring the summary and the status up to date. No model is called. */
  | { kind: "dismissal"; by: string; commentId?: string }
  /** Record the last dismissals. No model is called. */
  | { kind: "merged" };

/** Undefined for a comment that holds no command. Every run applies dismissals, so a request covers both. */
export function triggerOfComment(comment: NewComment): Trigger | undefined {
  const commands = parseCommands(comment.body);
  if (commands.length === 0) return undefined;
  const kind = commands.some(({ name }) => name === "review") ? "request" : "dismissal";
  return { kind, by: comment.author, commentId: comment.id };
}

export function asksForReview({ kind }: Trigger): boolean {
  return kind !== "dismissal" && kind !== "merged";
}
