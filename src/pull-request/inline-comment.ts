import { anchorIn } from "../code/diff/anchor.ts";
import type { Evidence, Finding } from "../core/finding.ts";
import { clip } from "../core/text.ts";
import type { Tracked } from "../findings/memory.ts";
import { isBetterProven, isWorse, samePlace, type FindingAtCommit } from "../findings/same-bug.ts";
import { failsGate } from "../findings/policy.ts";
import type { InlineComment } from "../ports/forge.ts";
import { codeFence, inlineCode, oneLine } from "../report/inert.ts";
import { findingComment, folded, joinBlocks, placeLink, type LinkTo } from "../report/markdown-parts.ts";
import { describeSymptoms, formatPlace, provingTest } from "../report/wording.ts";
import { byPath } from "../review/scope.ts";
import type { PullRequestContext } from "./job.ts";
import { bounded, encodeThreadState } from "./marker.ts";
import type { PullRequestState } from "./state.ts";

/** For the note that is added when the finding is closed. Escaping can make its texts five times as long. */
const MARK_LENGTH = 2600;
const SHORT_MESSAGE_LENGTH = 1000;
const MAX_EVIDENCE_LENGTH = 1500;

export interface PlannedComment {
  id: string;
  comment: InlineComment;
}

export function planComments(context: PullRequestContext, due: Tracked[], state: PullRequestState): PlannedComment[] {
  const files = byPath(context.contents.files);
  const known = [...state.threads.values(), ...due.map(asStored)];
  return due.flatMap((tracked) => {
    const { finding } = tracked;
    const file = files.get(finding.path);
    const anchor = file && anchorIn(file, finding);
    if (!anchor) return [];
    const body = bodyOf(context, tracked, lookalikesOf(tracked, known));
    const { path, oldPath = path } = file;
    return [{ id: finding.id, comment: { ...anchor, path, oldPath, side: finding.side, body } }];
  });
}

/** A new text for a comment that says less than is now known of its finding; else undefined. */
export function rewrittenComment(
  context: PullRequestContext,
  tracked: Tracked,
  { threads }: PullRequestState,
): string | undefined {
  const { finding, head } = tracked;
  const posted = threads.get(finding.id);
  if (!posted || !saysMore(finding, posted.finding)) return undefined;
  const distinctFrom = [...new Set([...(posted.differentFrom ?? []), ...lookalikesOf(tracked, [...threads.values()])])];
  // A suggestion would replace the lines that the comment sits on, which may be others.
  return bodyOf(context, { finding: { ...finding, suggestion: null }, head }, distinctFrom);
}

function saysMore(finding: Finding, posted: Finding): boolean {
  const hasMoreSymptoms = (finding.symptoms?.length ?? 0) > (posted.symptoms?.length ?? 0);
  const [isProven, wasProven] = [finding, posted].map(({ reproduction }) => reproduction?.status === "reproduced");
  return (isProven && !wasProven) || isBetterProven(finding, posted) || isWorse(finding, posted) || hasMoreSymptoms;
}

function asStored({ finding, head }: FindingAtCommit): FindingAtCommit {
  return { finding: bounded(finding), head };
}

/** The findings that a later run, which knows only the comments, might take for this one. */
function lookalikesOf(tracked: Tracked, known: FindingAtCommit[]): string[] {
  const others = known.filter(({ finding }) => finding.id !== tracked.finding.id);
  return others.filter((other) => samePlace(asStored(tracked), other)).map(({ finding }) => finding.id);
}

function bodyOf(context: PullRequestContext, { finding, head }: FindingAtCommit, distinctFrom: string[]): string {
  const { dialect } = context.forge;
  const marker = encodeThreadState(finding, head, distinctFrom);
  const maxLength = dialect.maxBodyLength - marker.length - MARK_LENGTH;
  return `${marker}\n\n${fitComment(finding, maxLength, context, linksOf(context, head))}`;
}

/** Links to lines of the pull request's head, or of its merge base for the left side. */
export function linksOf({ forge, pullRequest, contents }: PullRequestContext, head = pullRequest.head): LinkTo {
  return ({ path, side, startLine, endLine }) => {
    if (side === "RIGHT") return forge.dialect.linkTo({ commit: head, path, startLine, endLine });
    const oldPath = contents.files.find((file) => file.path === path)?.oldPath ?? path;
    return forge.dialect.linkTo({ commit: contents.mergeBase, path: oldPath, startLine, endLine });
  };
}

function fitComment(finding: Finding, maxLength: number, context: PullRequestContext, linkTo: LinkTo): string {
  const whole = renderComment(finding, context, linkTo);
  if (whole.length <= maxLength) return whole;
  const message = clip(finding.message, SHORT_MESSAGE_LENGTH);
  const short = renderComment(
    { ...bounded(finding), message, suggestion: null, evidence: [], symptoms: [], reproduction: undefined },
    context,
    linkTo,
  );
  return joinBlocks(short, "_Shortened to fit: the suggestion, the evidence and the rest of the text were left out._");
}

function renderComment(finding: Finding, context: PullRequestContext, linkTo: LinkTo): string {
  const suggestionTag = context.forge.dialect.suggestionTag(finding.endLine - finding.startLine + 1);
  const dismiss = failsGate(finding, context.settings) ? "Reply" : "React with 👎 or reply";
  const evidence = evidenceBlocks(finding.evidence, linkTo);
  return joinBlocks(
    findingComment({ ...finding, state: "new", evidence: [] }, { suggestionTag }),
    evidence.length > 0 && folded("Evidence", joinBlocks(...evidence)),
    folded("Hand it to an agent", codeFence(handOff(finding), "text")),
    `<sub>Wrong? ${dismiss} ${inlineCode("/reticle dismiss REASON")} · Ask or object: ${inlineCode("/reticle ask")} · ${inlineCode(finding.id)}</sub>`,
  );
}

export function evidenceBlocks(evidence: Evidence[], linkTo: LinkTo): string[] {
  return evidence.map((item) =>
    joinBlocks(
      placeLink({ ...item, side: item.side ?? "RIGHT" }, linkTo),
      codeFence(clip(item.snippet, MAX_EVIDENCE_LENGTH)),
    ),
  );
}

/** Text to paste into a coding agent, which has the checkout and nothing else. */
function handOff(finding: Finding): string {
  const { title, message, severity, suggestion, evidence } = finding;
  const test = provingTest(finding);
  // Mail and chat relays show a comment's code as prose, where a mention is live.
  const prose = (text: string): string => oneLine(text).replace(/@(?=\w)/g, "@\u200b");
  const lines = (label: string, item: Evidence): string =>
    `${label} ${formatPlace(item)}${item.side === "LEFT" ? " (before the change)" : ""}:\n${indented(clip(item.snippet, MAX_EVIDENCE_LENGTH))}`;
  return joinBlocks(
    "A code review reported this. Check it against the code, and if it holds, make the smallest fix.",
    prose(`Finding (${severity}): ${title.replace(/\.$/, "")}. ${message}`),
    ...describeSymptoms(finding).map(prose),
    lines("At", finding),
    suggestion !== null && `Suggested in their place:\n${indented(suggestion || "(nothing)")}`,
    ...evidence.map((item) => lines("Evidence at", item)),
    test &&
      `This test fails now, and must pass afterwards. Save it as ${test.path}:\n${indented(test.content.trimEnd())}`,
  );
}

function indented(code: string): string {
  return code.replace(/^(?=.)/gm, "    ");
}
