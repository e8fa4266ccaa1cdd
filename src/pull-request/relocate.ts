import { unlessForgeFails } from "../core/error.ts";
import type { Evidence, Finding, Place } from "../core/finding.ts";
import type { Contents } from "../ports/forge.ts";
import { splitLines } from "../core/text.ts";
import { anchorIn } from "../code/diff/anchor.ts";
import { redactingSource } from "../code/secrets/redact.ts";
import { followByText, followThroughPush, type Followed, type Spot, type FileReader } from "../findings/follow-lines.ts";
import type { PullRequestContext } from "./job.ts";
import type { Entry, PullRequestState } from "./state.ts";
import { byPath, type Scope } from "./scope.ts";

/** Reads with secrets masked, as they are in snippets: what is read here may be stored on the pull request. */
export function readerOf({ files, source }: Contents): FileReader {
  const masked = redactingSource(source);
  const filesByPath = byPath(files);
  return {
    files,
    read: (path, side) =>
      side === "RIGHT" ? masked.read(path, "head") : masked.read(filesByPath.get(path)?.oldPath ?? path, "base"),
  };
}

/** Brings earlier findings to this head. Those whose lines or evidence may have changed come out `doubtful`. */
export async function relocate(
  subject: PullRequestContext,
  { entries, checkpoint }: PullRequestState,
  scope: Scope,
): Promise<Entry[]> {
  const { pullRequest, contents, trigger } = subject;
  const { head } = pullRequest;
  const reader = readerOf(contents);

  const follow = async (spot: Spot, from: string): Promise<Followed> => {
    const pushed = from === checkpoint?.head ? scope.pushed : undefined;
    const baseMoved = from === checkpoint?.head && checkpoint.base !== contents.mergeBase;
    if (from === head && !(spot.side === "LEFT" && baseMoved)) return { place: spot, touched: false };
    if (pushed && spot.side === "RIGHT") return followThroughPush(spot, pushed, reader);
    // Removed lines stay where they are until the base moves, but any push to their file may bring them back.
    const isStill = pushed && !baseMoved && !pushed.some(({ path, oldPath }) => [path, oldPath].includes(spot.path));
    return isStill ? { place: spot, touched: false } : followByText(spot, reader);
  };

  const move = async (entry: Entry): Promise<Entry> => {
    const { finding } = entry;
    const own = await follow(finding, entry.head);
    const evidence: Evidence[] = [];
    let touched = own.touched;
    for (const item of finding.evidence) {
      const followed = await follow({ ...item, side: item.side ?? "RIGHT" }, entry.head);
      const { path, startLine, endLine } = followed.place;
      evidence.push({ ...item, path, startLine, endLine });
      touched ||= followed.touched;
    }
    // A check may rest on any file and costs nothing. And a fix that we could not see is a reason to ask for a review.
    const isWorthALook = entry.provenAt !== head && (finding.origin === "check" || trigger.kind === "request");
    return {
      ...entry,
      finding: { ...movedTo(finding, own.place, contents), evidence },
      head,
      doubtful: entry.doubtful || touched || isWorthALook,
      comment: entry.comment === "refused" && entry.head !== head ? "due" : entry.comment,
    };
  };

  const moved: Entry[] = [];
  for (const entry of entries) {
    // One that cannot be followed keeps its old head, so that the next run starts from there.
    const followed = entry.status === "fixed" ? entry : await move(entry).catch(unlessForgeFails);
    moved.push(followed ?? { ...entry, doubtful: true });
  }
  return moved;
}

/** The finding with the text that its lines and evidence have now. */
export async function withCurrentText(finding: Finding, reader: FileReader): Promise<Finding> {
  const textAt = async (spot: Spot): Promise<string> => {
    const lines = splitLines((await reader.read(spot.path, spot.side)) ?? "");
    return lines.slice(spot.startLine - 1, spot.endLine).join("\n") || spot.snippet;
  };
  const snippet = await textAt(finding);
  const evidence: Evidence[] = [];
  for (const item of finding.evidence) {
    evidence.push({ ...item, snippet: await textAt({ ...item, side: item.side ?? "RIGHT" }) });
  }
  // A suggestion for the old text would undo whatever changed it.
  return { ...finding, snippet, evidence, suggestion: snippet === finding.snippet ? finding.suggestion : null };
}

function movedTo(finding: Finding, place: Place, { files }: Contents): Finding {
  const { path, startLine } = place;
  const endLine = Math.max(startLine, place.endLine);
  const file = files.find((candidate) => candidate.path === path);
  const anchor = file && anchorIn(file, { ...place, endLine });
  return {
    ...finding,
    path,
    startLine,
    endLine,
    inDiff: anchor?.startLine === startLine && anchor.endLine === endLine,
  };
}
