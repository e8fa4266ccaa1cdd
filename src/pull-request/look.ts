import type { PullRequestContext } from "./job.ts";
import { readState, type PullRequestState } from "./state.ts";

export async function look({
  forge,
  canWrite,
}: Pick<PullRequestContext, "forge" | "canWrite">): Promise<PullRequestState> {
  return readState(await forge.readHistory(), canWrite);
}

/** Whether the pull request was pushed to or retargeted since this run began. */
export async function hasMovedOn({ forge, pullRequest }: PullRequestContext): Promise<boolean> {
  const { head, baseBranch } = await forge.readPullRequest();
  return head !== pullRequest.head || baseBranch !== pullRequest.baseBranch;
}
