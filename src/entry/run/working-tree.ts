import { findBase } from "../../adapters/git/history.ts";
import type { FileReader } from "../../findings/follow-lines.ts";
import type { Memory, Tracked } from "../../findings/memory.ts";
import { openReader, recall } from "../../review/recall.ts";
import type { ChangeUnderReview, Session } from "../../review/session.ts";
import { withHistory } from "./branch-memory.ts";
import { withSession } from "./local.ts";
import type { CommonOptions, InProcess, ModelOptions } from "./options.ts";

export type WorkingTreeStep<Result> = (opened: {
  change: ChangeUnderReview;
  session: Session;
  reader: FileReader;
  /** The remembered findings at today's lines. Those whose code has changed have `needsRecheck`. */
  findings: Tracked[];
}) => Promise<Result>;

/** The change starts where the last review's did, if this clone has that commit. */
export async function runOnWorkingTree<Result>(
  options: InProcess<CommonOptions & ModelOptions>,
  lastBase: string | null,
  memory: Memory,
  step: WorkingTreeStep<Result>,
): Promise<Result> {
  const base = await findBase(options, lastBase);
  return withSession(
    { ...options, ...(base ? { base } : { uncommitted: true }) },
    async ({ change: plain, session }) => {
      const change = await withHistory(plain, options);
      const { tracked } = await recall(change, memory, session);
      return step({ change, session, reader: await openReader(change, session), findings: tracked });
    },
  );
}
