import type { FileDiff, Side } from "../../core/change.ts";
import type { Source } from "../../ports/source.ts";
import type { ChangeIndex } from "./change-index.ts";
import { versionOn } from "../../code/diff/versions.ts";

/** A commit in the checkout that is close to the pull request: CI's test merge, or a commit of the base branch. */
export interface StandIn {
  /** Its `head` is that commit. */
  source: Source;
  /** Whether the pull request's changes are in it. */
  holdsChange: boolean;
  /** What it has from the base branch beyond the merge base. Undefined if that cannot be learned. */
  readDrift(): Promise<ChangeIndex | undefined>;
}

/**
 * A file's text at the pull request's head, worked out from the stand-in by undoing the base branch's later changes
 * and making the pull request's. Undefined if it cannot be; `text` is undefined if there is no such text file.
 */
export async function headTextFrom(
  standIn: StandIn,
  path: string,
  change: ChangeIndex,
): Promise<{ text: string | undefined } | undefined> {
  const drift = await standIn.readDrift();
  if (!drift) return undefined;
  const own = change.byNewPath.get(path);
  const oldPath = own?.oldPath ?? path;
  const drifted = drift.touches(path) || drift.touches(oldPath);

  if (!drifted && (!own || standIn.holdsChange)) return { text: await standIn.source.read(path, "head") };
  // Both sides' edits are merged in this file, so neither patch fits it.
  if (own && standIn.holdsChange) return undefined;

  const upstream = drift.byOldPath.get(oldPath);
  if (drift.touches(oldPath) && !upstream) return { text: undefined };
  const stored = upstream?.status === "deleted" ? "" : await standIn.source.read(upstream?.path ?? oldPath, "head");
  const text = through(own, through(upstream, stored, "LEFT"), "RIGHT");
  return text === undefined ? undefined : { text };
}

function through(file: FileDiff | undefined, text: string | undefined, side: Side): string | undefined {
  return file && text !== undefined ? versionOn(side, file, text) : text;
}
