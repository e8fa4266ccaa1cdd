import type { Subject } from "./job.ts";
import { readLedger, type Ledger } from "./ledger.ts";

export async function look({ forge, canWrite }: Pick<Subject, "forge" | "canWrite">): Promise<Ledger> {
  return readLedger(await forge.readHistory(), canWrite);
}

/** Whether the pull request was pushed to or retargeted since this run began. */
export async function hasMovedOn({ forge, pullRequest }: Subject): Promise<boolean> {
  const { head, baseBranch } = await forge.readPullRequest();
  return head !== pullRequest.head || baseBranch !== pullRequest.baseBranch;
}
