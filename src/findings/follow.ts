import { anchorIn } from "../code/diff/anchor.ts";
import type { FileDiff } from "../core/change.ts";
import { unlessForgeFails } from "../core/error.ts";
import { placeOf, type Evidence, type Finding, type Place } from "../core/finding.ts";
import { clip, shortHash, splitLines } from "../core/text.ts";
import { followByText, followThroughPush, type FileReader, type Followed, type Spot } from "./follow-lines.ts";
import { hasStatus, type Tracked } from "./memory.ts";

const LINES_ABOVE = 4;
const MAX_LINE_LENGTH = 200;

/** What is known of the way from the version reviewed last to this one. */
export interface VersionStep {
  from: string | undefined;
  head: string;
  /** Undefined where no diff leads from one to the other, as after a force-push. */
  pushed: FileDiff[] | undefined;
  baseMoved: boolean;
}

/** Brings findings to this version. Those whose lines or evidence may have changed come out needing a recheck. */
export async function followFindings(findings: Tracked[], step: VersionStep, reader: FileReader): Promise<Tracked[]> {
  const followed: Tracked[] = [];
  for (const each of findings) {
    const tracked: Tracked = { ...each, finding: { ...each.finding, state: "standing" } };
    // One that cannot be followed keeps its old version, so that the next run starts from there.
    const moved = hasStatus(tracked, "fixed") ? tracked : await follow(tracked, step, reader).catch(unlessForgeFails);
    followed.push(moved ?? { ...tracked, needsRecheck: true });
  }
  return followed;
}

async function follow(tracked: Tracked, step: VersionStep, reader: FileReader): Promise<Tracked> {
  const { finding, filesHash } = tracked;
  const isUnchanged = filesHash !== undefined && filesHash === (await hashFilesOf(finding, reader));
  const followSpot = async (spot: Spot): Promise<Followed> =>
    isUnchanged ? { place: spot, touched: false } : followLines(spot, tracked.head, step, reader);

  // A recheck settles a doubt about an open finding. For a refuted one, a mere rebase would bring it back.
  const isTouched = ({ touched, isIntact }: Followed): boolean =>
    touched && !(isIntact && hasStatus(tracked, "refuted"));

  const own = await followSpot({ ...finding, linesAbove: tracked.linesAbove });
  const evidence: Evidence[] = [];
  let touched = isTouched(own);
  for (const item of finding.evidence) {
    const followed = await followSpot({ ...item, ...placeOf(item) });
    const { path, startLine, endLine } = followed.place;
    evidence.push({ ...item, path, startLine, endLine });
    touched ||= isTouched(followed);
  }
  const moved = { ...movedTo(finding, own.place, reader.files), evidence };
  return { ...tracked, finding: moved, head: step.head, needsRecheck: tracked.needsRecheck || touched };
}

async function followLines(spot: Spot, from: string, step: VersionStep, reader: FileReader): Promise<Followed> {
  const pushed = from === step.from ? step.pushed : undefined;
  const baseMoved = from === step.from && step.baseMoved;
  if (from === step.head && !(spot.side === "LEFT" && baseMoved)) return { place: spot, touched: false };
  if (pushed && spot.side === "RIGHT") return followThroughPush(spot, pushed, reader);
  // Removed lines stay where they are until the base moves, but any push to their file may bring them back.
  const isStill = pushed && !baseMoved && !pushed.some(({ path, oldPath }) => [path, oldPath].includes(spot.path));
  return isStill ? { place: spot, touched: false } : followByText(spot, reader);
}

function movedTo(finding: Finding, place: Place, files: FileDiff[]): Finding {
  const { path, startLine } = place;
  const endLine = Math.max(startLine, place.endLine);
  const file = files.find((candidate) => candidate.path === path);
  const anchor = file && anchorIn(file, { ...place, endLine });
  const inDiff = anchor?.startLine === startLine && anchor.endLine === endLine;
  return { ...finding, path, startLine, endLine, inDiff };
}

/** What stands in for history when the next run looks for a finding. */
export async function landmarksOf(
  finding: Finding,
  reader: FileReader,
): Promise<Pick<Tracked, "filesHash" | "linesAbove">> {
  const { path, side, startLine } = finding;
  const above = splitLines((await reader.read(path, side)) ?? "").slice(
    Math.max(0, startLine - 1 - LINES_ABOVE),
    startLine - 1,
  );
  const linesAbove = above.map((line) => clip(line, MAX_LINE_LENGTH)).join("\n");
  return { filesHash: await hashFilesOf(finding, reader), linesAbove };
}

/** Rejects if a file that the finding rests on cannot be read. */
export async function hashFilesOf(finding: Finding, reader: FileReader): Promise<string> {
  const places = [{ ...finding, side: "RIGHT" as const }, finding, ...finding.evidence.map(placeOf)];
  const texts = await Promise.all(places.map(({ path, side }) => reader.read(path, side)));
  return shortHash(...texts.map((text) => text ?? 0));
}

/** The finding with the text that its lines and evidence have now. */
export async function withCurrentText(finding: Finding, reader: FileReader): Promise<Finding> {
  const textAt = async (spot: Spot): Promise<string> => {
    const lines = splitLines((await reader.read(spot.path, spot.side)) ?? "");
    return lines.slice(spot.startLine - 1, spot.endLine).join("\n") || spot.snippet;
  };
  const snippet = await textAt(finding);
  const evidence: Evidence[] = [];
  for (const item of finding.evidence) evidence.push({ ...item, snippet: await textAt({ ...item, ...placeOf(item) }) });
  // A suggestion for the old text would undo whatever changed it.
  return { ...finding, snippet, evidence, suggestion: snippet === finding.snippet ? finding.suggestion : null };
}
