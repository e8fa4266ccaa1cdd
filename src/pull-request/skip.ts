import type { PullRequest } from "../ports/forge.ts";
import picomatch from "picomatch";
import type { Settings } from "../settings/settings.ts";

/** Which of the `skip` rules a pull request matches, as a sentence. */
export function matchSkipRule(pullRequest: PullRequest, { skip }: Settings): string | undefined {
  const { author, labels, headBranch } = pullRequest;
  if (skip.authors?.some((name) => accountName(name) === accountName(author))) {
    return `Its author, ${author}, is in skip.authors.`;
  }
  const label = labels.find((name) => skip.labels?.some((other) => other.toLowerCase() === name.toLowerCase()));
  if (label !== undefined) return `Its label "${label}" is in skip.labels.`;

  // Anyone can give a fork's branch any name.
  if (!pullRequest.fromFork && skip.branches?.some((glob) => picomatch.isMatch(headBranch, glob, GLOB_OPTIONS))) {
    return `Its branch, ${headBranch}, matches skip.branches.`;
  }
  return undefined;
}

const GLOB_OPTIONS = { dot: true, nonegate: true, windows: false };

/** GitHub shows an app's account with `[bot]` in some places and without it in others. */
function accountName(login: string): string {
  return login.toLowerCase().replace(/\[bot\]$/, "");
}

/** In a workflow, these get no secrets and a token that cannot write. */
export function isUnprivileged({ fromFork, author }: PullRequest): boolean {
  return fromFork || accountName(author) === "dependabot";
}
