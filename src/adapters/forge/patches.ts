import pMap from "p-map";
import type { FileDiff } from "../../core/change.ts";
import { unlessForgeFails } from "../../core/error.ts";
import { textOf, toUtf8 } from "../../core/text.ts";
import { parsePatch } from "../../code/diff/parse.ts";
import { diffTexts } from "../../code/diff/versions.ts";
import type { Remote } from "./remote.ts";
import { confirmMoves, mayBeOnlyMoved } from "./renames.ts";

/** Each costs up to two requests of an hourly allowance that may be as small as 1,000. */
const MAX_REBUILT_FILES = 100;
const CONCURRENT_REBUILDS = 4;
const SURELY_BINARY = /\.(png|jpe?g|gif|webp|ico|pdf|zip|gz|jar|woff2?|ttf|otf|mp[34]|wasm)$/i;

export type FileHeader = Pick<FileDiff, "path" | "oldPath" | "status" | "oldMode" | "newMode">;

export function withoutHunks(header: FileHeader): FileDiff {
  return { ...header, binary: false, additions: 0, deletions: 0, addedRanges: [], hunks: [] };
}

/** Forges leave the patch out, without saying why, for binaries and for large changes alike. */
export function fromPatch(header: FileHeader, patch: string | null | undefined): FileDiff {
  const file = withoutHunks(header);
  if (!patch) return SURELY_BINARY.test(file.path) ? { ...file, binary: true } : { ...file, unavailable: "too-large" };
  try {
    return { ...file, ...parsePatch(patch, file.path) };
  } catch {
    return { ...file, unavailable: "unreadable" };
  }
}

/** Works out withheld patches from the files' two versions. What it cannot stays `unavailable`. */
export async function rebuildPatches(
  listed: FileDiff[],
  remote: Remote,
  from: string,
  to: string,
): Promise<FileDiff[]> {
  const files = await confirmMoves(listed, remote, from, to);
  const likeliestEditedFirst = files
    .filter(needsRebuilding)
    .sort((a, b) => Number(!a.unavailable || mayBeOnlyMoved(a)) - Number(!b.unavailable || mayBeOnlyMoved(b)));
  const chosen = new Set(likeliestEditedFirst.slice(0, MAX_REBUILT_FILES));
  const rebuild = async (file: FileDiff): Promise<FileDiff | undefined> => {
    const before = file.status === "added" ? new Uint8Array() : await remote.readFile(from, file.oldPath ?? file.path);
    const after = file.status === "deleted" ? new Uint8Array() : await remote.readFile(to, file.path);
    return before && after && diffVersions(file, before, after);
  };
  const attempt = (file: FileDiff): Promise<FileDiff> =>
    rebuild(file).then(
      (rebuilt) => rebuilt ?? file,
      (error: unknown) =>
        unlessForgeFails(error) ?? (file.hunks.length > 0 ? file : { ...file, unavailable: "unreadable" }),
    );
  return pMap(files, (file) => (chosen.has(file) ? attempt(file) : file), { concurrency: CONCURRENT_REBUILDS });
}

function diffVersions(file: FileDiff, before: Uint8Array, after: Uint8Array): FileDiff {
  const { unavailable: _, ...header } = file;
  if (textOf(before) === undefined || textOf(after) === undefined) return { ...withoutHunks(header), binary: true };
  // Byte by byte, so that two that are not UTF-8 still differ.
  const [old, current] = [toUtf8(before).toString("latin1"), toUtf8(after).toString("latin1")];
  return { ...withoutHunks(header), ...diffTexts(file.path, old, current, "latin1") };
}

/** A forge calls UTF-16 text binary, and its patches lose the bytes that are not UTF-8. */
function needsRebuilding({ unavailable, binary, path, hunks }: FileDiff): boolean {
  if (binary) return !SURELY_BINARY.test(path);
  return unavailable !== undefined || hunks.some(({ body }) => /^[+-].*\uFFFD/m.test(body));
}
