import type { Commit } from "./history.ts";

/** A commit that names an earlier one as the cause of what it mends. */
export interface Accusation {
  fix: Commit;
  culprit: Commit;
}

const COMMIT_ID = String.raw`(?:commit\s+)?(?:https?://\S+/commit/)?(?<id>[\da-f]{7,64})\b`;
const PULL_REQUEST = String.raw`(?:PR\s*|pull request\s+)?(?:#|https?://\S+/pull/)(?<number>\d+)\b`;
const CAUSED = String.raw`(?:introduced|caused|broken?|regressed|regression)[\s-]+(?:in|by|with|since|from):?\s+`;
/** Functions are "introduced in" commits too, so that word needs one of these in its paragraph or the subject. */
const TROUBLE = /\b(?:fix|bug|regress|br[eo]a?k|crash|leak|race|deadlock|fail|error|issue|problem|typo|mistake|wrong)/i;

const PATTERNS = [
  // `Fixes: #12` names an issue, not a cause.
  String.raw`^\s*Fixes:?\s+${COMMIT_ID}`,
  String.raw`\bThis reverts\s+${COMMIT_ID}`,
  String.raw`\b${CAUSED}(?:${COMMIT_ID}|${PULL_REQUEST})`,
].map((pattern) => new RegExp(pattern, "gim"));

/** To revert a revert is to bring a change back, not to blame one. */
const REVERT = /^Revert\b/;
const SHORTEST_ID = 7;

/** `history` is newest first. */
export function findAccusations(history: Commit[]): Accusation[] {
  const byName = new Map<string, Commit>();
  const accusations: Accusation[] = [];
  for (const commit of history.toReversed()) {
    for (const culprit of new Set(namedIn(commit.message, byName))) {
      if (!REVERT.test(culprit.message)) accusations.push({ fix: commit, culprit });
    }
    byName.set(commit.id.slice(0, SHORTEST_ID), commit);
    // A squashed pull request has its number at the end of its subject.
    const [, pullRequest] = /^.*\((#\d+)\)(?:\n|$)/.exec(commit.message) ?? [];
    if (pullRequest) byName.set(pullRequest, commit);
  }
  return accusations;
}

/** A revert that gives no reason may have mended no bug, and tells a judge little. */
export function isBareRevert({ message }: Commit): boolean {
  const [, ...body] = message.split("\n");
  const isRevert = body.some((line) => line.startsWith("This reverts"));
  return isRevert && body.every((line) => /^(?:This reverts commit \w+\.?|[\w-]+: .*|\s*)$/.test(line));
}

function namedIn(message: string, earlier: Map<string, Commit>): Commit[] {
  const [subject = "", ...body] = message.split("\n\n");
  const matches = [subject, ...body].flatMap((paragraph) =>
    PATTERNS.flatMap((pattern) => [...paragraph.matchAll(pattern)]).filter(
      ([words]) => !/^introduced/i.test(words) || TROUBLE.test(subject) || TROUBLE.test(paragraph),
    ),
  );
  return matches.flatMap(({ groups }) => {
    const id = groups?.id?.toLowerCase();
    const commit = earlier.get(id?.slice(0, SHORTEST_ID) ?? `#${groups?.number}`);
    return commit?.id.startsWith(id ?? "") ? [commit] : [];
  });
}
