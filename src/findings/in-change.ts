import { anchorIn } from "../code/diff/anchor.ts";
import type { FileDiff } from "../core/change.ts";
import { placeOf, SECRET_RULE, type Finding, type Place } from "../core/finding.ts";
import { shortHash } from "../core/text.ts";
import { findLines } from "./find-lines.ts";
import { followByText, type FileReader } from "./follow-lines.ts";
import { closeOnEvidence, isOpen, isOver, type FoundIn, type Tracked } from "./memory.ts";

// Reviews of one branch share a memory, though each may choose another change: the staged part, one folder, all of it.

export interface ChosenChange {
  base: string | null;
  reader: FileReader;
  /** It leaves out the branch's commits. */
  fromHead: boolean;
  isChosen(path: string): boolean;
  /** Present if the change ends at the index. Undefined for a file that has no unstaged edit. */
  readUnstaged?: (path: string) => Promise<string | undefined>;
}

/** The finding, if this change has the say on it. One whose file is back as it was comes out fixed. */
export async function inChange(tracked: Tracked, change: ChosenChange): Promise<Tracked | undefined> {
  if (isOver(tracked)) return isIn(tracked.finding, change) ? tracked : undefined;
  const { finding, foundIn } = tracked;
  const { place } = await followByText(finding, change.reader);
  const places = [place, ...finding.evidence.map(placeOf)];
  if (!change.isChosen(place.path) && !places.some((each) => finding.origin === "check" && isIn(each, change))) {
    return undefined;
  }

  // The index may lack a bug that the working tree still has.
  const isThere = holds(await change.reader.read(place.path, finding.side), finding);
  const unstaged = await change.readUnstaged?.(place.path);
  const isMissing = !isThere || !isIn(place, change);
  if (unstaged !== undefined && isMissing && (!foundIn?.staged || holds(unstaged, finding))) return undefined;
  // A commit that this change leaves out may still hold the secret.
  if (change.fromHead && !isThere && finding.ruleId === SECRET_RULE && foundIn?.base !== change.base) return undefined;

  // From another base, the finding's code may be old work, unless the diff shows it or it is gone.
  const startsAlike = foundIn?.baseHash === (await hashBase(finding, change.reader));
  const isTouched = places.some((each) => isInDiff(each, change));
  if (!startsAlike && !isTouched && (isThere || change.fromHead)) return undefined;

  if (isIn(place, change) || finding.origin === "check") return tracked;
  if (!isOpen(tracked)) return undefined;
  return startsAlike ? closeOnEvidence(tracked, "fixed", "Its file is no longer changed.") : tracked;
}

export async function describeOrigin(finding: Finding, change: ChosenChange): Promise<FoundIn> {
  const baseHash = await hashBase(finding, change.reader);
  return { base: change.base, baseHash, staged: change.readUnstaged !== undefined };
}

/** While these are the same, a base holds no part of the work that the finding is about. */
async function hashBase({ path, evidence }: Finding, reader: FileReader): Promise<string> {
  const paths = [path, ...evidence.map((item) => item.path)];
  return shortHash(...(await Promise.all(paths.map(async (each) => (await reader.read(each, "LEFT")) ?? 0))));
}

function holds(text: string | undefined, { snippet, startLine }: Finding): boolean {
  return text !== undefined && findLines(text, snippet, startLine)?.similarity === 1;
}

function fileOf({ path }: Place, { reader }: ChosenChange): FileDiff | undefined {
  return reader.files.find((file) => file.path === path);
}

function isIn(place: Place, change: ChosenChange): boolean {
  return fileOf(place, change) !== undefined;
}

function isInDiff(place: Place, change: ChosenChange): boolean {
  const file = fileOf(place, change);
  return file !== undefined && (file.status === "deleted" || anchorIn(file, place) !== undefined);
}
