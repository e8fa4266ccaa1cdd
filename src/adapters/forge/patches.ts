import pMap from "p-map";
import type { FileDiff } from "../../core/change.ts";
import { unlessForgeFails } from "../../core/error.ts";
import { decodeText } from "../../core/text.ts";
import { parsePatch } from "../../code/diff/parse.ts";
import type { Remote } from "./remote.ts";
import { confirmMoves, mayBeOnlyMoved } from "./renames.ts";

/** Each costs up to two requests of an hourly allowance that may be as small as 1,000. */
const MAX_REBUILT_FILES = 100;
const CONCURRENT_REBUILDS = 4;
/** Comparing takes time in the square of the edits. */
const MAX_EDITED_LINES = 5_000;
const CONTEXT_LINES = 3;
/** As many as git looks at. */
const SNIFFED_BYTES = 8_000;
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
    .filter((file) => file.unavailable)
    .sort((a, b) => Number(mayBeOnlyMoved(a)) - Number(mayBeOnlyMoved(b)));
  const chosen = new Set(likeliestEditedFirst.slice(0, MAX_REBUILT_FILES));
  const rebuild = async (file: FileDiff): Promise<FileDiff | undefined> => {
    const before = file.status === "added" ? new Uint8Array() : await remote.readFile(from, file.oldPath ?? file.path);
    const after = file.status === "deleted" ? new Uint8Array() : await remote.readFile(to, file.path);
    return before && after && diffVersions(file, before, after);
  };
  const attempt = (file: FileDiff): Promise<FileDiff> =>
    rebuild(file).then(
      (rebuilt) => rebuilt ?? file,
      (error: unknown) => unlessForgeFails(error) ?? { ...file, unavailable: "unreadable" },
    );
  return pMap(files, (file) => (chosen.has(file) ? attempt(file) : file), { concurrency: CONCURRENT_REBUILDS });
}

async function diffVersions(file: FileDiff, before: Uint8Array, after: Uint8Array): Promise<FileDiff | undefined> {
  const { unavailable: _, ...header } = file;
  const [oldText, newText] = [textOf(before), textOf(after)];
  if (oldText === undefined || newText === undefined) return { ...withoutHunks(header), binary: true };
  if (oldText === newText) return withoutHunks(header);
  if (oldText === "" || newText === "") return fromPatch(header, wholeFilePatch(oldText, newText));

  const { structuredPatch } = await import("diff");
  const limits = { context: CONTEXT_LINES, maxEditLength: MAX_EDITED_LINES };
  const patch = structuredPatch("", "", oldText, newText, "", "", limits)?.hunks.map(
    (hunk) => `@@ -${hunk.oldStart},${hunk.oldLines} +${hunk.newStart},${hunk.newLines} @@\n${hunk.lines.join("\n")}`,
  );
  return patch && fromPatch(header, patch.join("\n"));
}

function wholeFilePatch(oldText: string, newText: string): string {
  const lines = rawLines(oldText + newText);
  const [ranges, marker] = oldText ? [`-1,${lines.length} +0,0`, "-"] : [`-0,0 +1,${lines.length}`, "+"];
  return `@@ ${ranges} @@\n${lines.map((line) => marker + line).join("\n")}`;
}

/** Undefined for a binary. */
export function textOf(bytes: Uint8Array): string | undefined {
  const text = decodeText(bytes);
  return text.slice(0, SNIFFED_BYTES).includes("\0") ? undefined : text;
}

/** The file's other version, from one version and the hunks. Undefined if they do not fit that text. */
export function replay(file: FileDiff, text: string, direction: "forward" | "backward"): string | undefined {
  if (file.unavailable || file.binary) return undefined;
  const [gone, come] = direction === "forward" ? ["-", "+"] : ["+", "-"];
  const lines = rawLines(text);
  const pieces: string[][] = [];
  let next = 0;
  for (const hunk of file.hunks) {
    const start = (direction === "forward" ? hunk.oldStart : hunk.newStart) - 1;
    const body = rawLines(hunk.body);
    const without = (marker?: string): string[] =>
      body.filter((line) => line[0] !== marker).map((line) => line.slice(1));
    const expected = without(come);
    if (start < next || expected.some((line, index) => lines[start + index] !== line)) return undefined;
    pieces.push(lines.slice(next, start), without(gone));
    next = start + expected.length;
  }
  return [...pieces.flat(), ...lines.slice(next), ""].join("\n");
}

/** Carriage returns are kept. */
function rawLines(text: string): string[] {
  return text === "" ? [] : text.replace(/\n$/, "").split("\n");
}
