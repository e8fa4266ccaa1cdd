import type { Finding } from "../core/finding.ts";
import type { Dialect, InlineComment } from "../ports/forge.ts";
import { clip } from "../core/text.ts";
import { anchorIn } from "../code/diff/anchor.ts";
import { codeFence, inlineCode } from "../report/inert.ts";
import { findingComment, folded, joinBlocks, placeLink, type LinkTo } from "../report/markdown-parts.ts";
import { looksAlike, type FindingAtCommit } from "./doubles.ts";
import type { PullRequestContext } from "./job.ts";
import type { Entry, PullRequestState } from "./state.ts";
import { bounded, encodeThreadState } from "./marker.ts";
import { isBetterProven } from "./proof.ts";
import { byPath } from "./scope.ts";

/** For the note that is added when the finding is fixed. */
const MARK_ROOM = 300;
const SHORT_MESSAGE_LENGTH = 1000;
const MAX_EVIDENCE_LENGTH = 1500;

export interface PlannedComment {
  id: string;
  comment: InlineComment;
}

export function planComments(
  subject: PullRequestContext,
  admitted: Entry[],
  ledger: PullRequestState,
): PlannedComment[] {
  const files = byPath(subject.contents.files);
  const known = [...ledger.threads.map(({ state }) => state), ...admitted.map(asStored)];

  return admitted.flatMap((entry) => {
    const { finding } = entry;
    const file = files.get(finding.path);
    const anchor = file && anchorIn(file, finding);
    if (!anchor) return [];

    const body = bodyOf(subject, entry, lookalikesOf(entry, known));
    const { path, oldPath = path } = file;
    return [{ id: finding.id, comment: { ...anchor, path, oldPath, side: finding.side, body } }];
  });
}

/** A new text for a comment that shows less proof than its finding now has; else undefined. */
export function provenComment(
  subject: PullRequestContext,
  entry: Entry,
  { threads }: PullRequestState,
): string | undefined {
  const { finding, head } = entry;
  const known = threads.map(({ state }) => state);
  const posted = known.find((state) => state.finding.id === finding.id);
  if (!posted || !isBetterProven(finding, posted.finding)) return undefined;
  const distinctFrom = [...new Set([...posted.distinctFrom, ...lookalikesOf(entry, known)])];
  // A suggestion would replace the lines that the comment sits on, which may be others.
  return bodyOf(subject, { finding: { ...finding, suggestion: null }, head }, distinctFrom);
}

function asStored({ finding, head }: FindingAtCommit): FindingAtCommit {
  return { finding: bounded(finding), head };
}

function lookalikesOf(sighting: FindingAtCommit, known: FindingAtCommit[]): string[] {
  const others = known.filter(({ finding }) => finding.id !== sighting.finding.id);
  return others.filter((other) => looksAlike(asStored(sighting), other)).map(({ finding }) => finding.id);
}

function bodyOf(subject: PullRequestContext, { finding, head }: FindingAtCommit, distinctFrom: string[]): string {
  const { dialect } = subject.forge;
  const marker = encodeThreadState({ finding, head, distinctFrom });
  const room = dialect.maxBodyLength - marker.length - MARK_ROOM;
  return `${marker}\n\n${fitComment(finding, room, dialect, linksOf(subject, head))}`;
}

/** Links to lines of the pull request's head, or of its merge base for the left side. */
export function linksOf({ forge, pullRequest, contents }: PullRequestContext, head = pullRequest.head): LinkTo {
  return ({ path, side, startLine, endLine }) => {
    if (side === "RIGHT") return forge.dialect.linkTo({ commit: head, path, startLine, endLine });
    const oldPath = contents.files.find((file) => file.path === path)?.oldPath ?? path;
    return forge.dialect.linkTo({ commit: contents.mergeBase, path: oldPath, startLine, endLine });
  };
}

function fitComment(finding: Finding, room: number, dialect: Dialect, linkTo: LinkTo): string {
  const whole = renderComment(finding, dialect, linkTo);
  if (whole.length <= room) return whole;
  const message = clip(finding.message, SHORT_MESSAGE_LENGTH);
  const short = renderComment({ ...bounded(finding), message, suggestion: null, evidence: [] }, dialect, linkTo);
  return joinBlocks(short, "_Shortened to fit: the suggestion, the evidence and the rest of the text were left out._");
}

function renderComment(finding: Finding, dialect: Dialect, linkTo: LinkTo): string {
  const suggestionTag = dialect.suggestionTag(finding.endLine - finding.startLine + 1);
  const evidence = finding.evidence.map((item) =>
    joinBlocks(
      placeLink({ ...item, side: item.side ?? "RIGHT" }, linkTo),
      codeFence(clip(item.snippet, MAX_EVIDENCE_LENGTH)),
    ),
  );
  return joinBlocks(
    findingComment({ ...finding, state: "new", evidence: [] }, { suggestionTag }),
    evidence.length > 0 && folded("Evidence", joinBlocks(...evidence)),
    `<sub>Wrong? React with 👎 or reply ${inlineCode("/reticle dismiss")} · ${inlineCode(finding.id)}</sub>`,
  );
}
