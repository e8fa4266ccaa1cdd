import type { Warning } from "../core/warning.ts";
import { missedItsMark } from "./dismissals.ts";
import type { PullRequestState } from "./state.ts";
import type { Tracked } from "./stored-format.ts";
import type { Trigger } from "./trigger.ts";

/** Tells someone whose `/reticle dismiss` had no effect why. */
export function idleDismissalWarnings(
  trigger: Trigger,
  { checkpoint, entries, comments }: PullRequestState,
): Warning[] {
  const countDismissed = (all: Tracked[] = []): number => all.filter(({ status }) => status === "dismissed").length;
  if (trigger.kind !== "dismissal" || countDismissed(entries) > countDismissed(checkpoint?.findings)) return [];
  if (!missedItsMark(comments, trigger.by, new Set(entries.map(({ finding }) => finding.id)))) return [];
  const message = "Nothing was dismissed. Outside a finding's thread, give its id: `/reticle dismiss ID reason`.";
  return [{ code: "nothing-dismissed", message }];
}
