import type { FileDiff } from "../../core/change.ts";
import { toUtf8 } from "../../core/text.ts";
import { readCommitMessage } from "./commit-message.ts";
import { Cursor } from "./cursor.ts";
import { diffTooLarge, MAX_DIFF_BYTES, MAX_DIFF_FILES, tooManyFiles } from "./limits.ts";
import { type Content, readHunks } from "./read-hunks.ts";
import { brokenHunk, combinedDiff, loneCarriageReturns, missingFileName, notUnified } from "./refusals.ts";
import { GIT_HEADER, parseBinaryNotice, readGitSection, readPlainSection, type Section } from "./sections.ts";
import { netChange } from "./series.ts";

export interface DiffDocument {
  files: FileDiff[];
  commitMessages: string[];
  /** Files that the diff mentions without showing their change, as `diff -r` does without `-N`. */
  notShown: string[];
  /** For each binary file, the blob ids that the diff states. */
  binaryBlobs: Map<string, Omit<Section, "file">>;
}

const COMBINED_HEADER = /^(?:diff --cc |diff --combined |@@@ -)/;
/** Diff tools quote a name that holds one, so here it stands for a line ending. */
const HEADER_WITH_RETURN = /^(?:diff --git [^\r]*\r+[^\r]|--- [^\r]*\r\+\+\+ )/;
const STRAY_HUNK = /^@@ -\d+(?:,\d+)? \+\d/;
const COLOUR = /\x1b\[[\d;:]*m/g;
const COLOURED_HEADER = /(?:^|\n)\x1b\[[\d;:]*m(?:diff |--- |@@ )/;
const ONLY_IN = /^Only in (.+?): (.+)$/s;
const SUBMODULE_SUMMARY = /^Submodule (.+) [\da-f]{7,64}\.{2,3}[\da-f]{7,64}\b/;

/** Reads a unified diff, or a series of patches as its net change. Refuses what it cannot read whole. */
export function parseDiff(input: string | Uint8Array): FileDiff[] {
  return parseDiffDocument(input).files;
}

export function parseDiffDocument(input: string | Uint8Array): DiffDocument {
  if (Buffer.byteLength(input) > MAX_DIFF_BYTES) throw diffTooLarge();
  const cursor = new Cursor(withoutColour(toUtf8(typeof input === "string" ? Buffer.from(input) : input)));
  const commits: Section[][] = [[]];
  const commitMessages: string[] = [];
  const notShown: string[] = [];
  let sectionCount = 0;
  let indexedPath: string | undefined;
  let blank = true;
  let newestFirst = false;

  while (skipLineFeeds(cursor)) {
    const line = cursor.peek();
    blank &&= line.trim() === "";
    const section = readSection(cursor, line, indexedPath);
    if (section) {
      if (++sectionCount > MAX_DIFF_FILES) throw tooManyFiles();
      commits.at(-1)?.push(section);
      continue;
    }
    const message = readCommitMessage(cursor, line);
    if (message !== undefined) {
      if (message) commitMessages.push(message);
      newestFirst = line.startsWith("commit ");
      commits.push([]);
      continue;
    }
    if (line.startsWith("Index: ")) indexedPath = line.slice("Index: ".length).trimEnd();
    const mention = ONLY_IN.exec(line) ?? SUBMODULE_SUMMARY.exec(line);
    if (mention) notShown.push(mention.slice(1).join("/"));
    cursor.skip();
  }
  if (sectionCount === 0 && !blank) throw notUnified();
  if (newestFirst) for (const list of [commits, commitMessages]) list.reverse();
  const binaryBlobs: DiffDocument["binaryBlobs"] = new Map();
  for (const { file, oldBlob, newBlob } of commits.flat()) {
    if (file.binary) binaryBlobs.set(file.path, { oldBlob: binaryBlobs.get(file.path)?.oldBlob ?? oldBlob, newBlob });
  }
  return { files: netChange(commits), commitMessages, notShown, binaryBlobs };
}

/** False at the end of the input. */
function skipLineFeeds(cursor: Cursor): boolean {
  while (cursor.bytes[cursor.offset] === 0x0a) cursor.offset++;
  return !cursor.atEnd;
}

/** Undefined, with the cursor unmoved, for a line that opens no file. */
function readSection(cursor: Cursor, line: string, indexedPath: string | undefined): Section | undefined {
  if (HEADER_WITH_RETURN.test(line)) throw loneCarriageReturns();
  if (line.startsWith(GIT_HEADER)) return readGitSection(cursor);
  if (line.startsWith("--- ")) return readPlainSection(cursor);
  if (COMBINED_HEADER.test(line)) throw combinedDiff();
  if (STRAY_HUNK.test(line)) throw missingFileName();
  const notice = parseBinaryNotice(line.trimEnd(), indexedPath);
  if (notice) cursor.skip();
  return notice;
}

/** Reads the hunks of one file, as a forge lists them: from the first `@@`, with no file header. */
export function parsePatch(patch: string | Uint8Array, path: string): Content {
  const cursor = new Cursor(Buffer.from(patch));
  const content = readHunks(cursor, path);
  if (skipLineFeeds(cursor)) throw brokenHunk("malformed", path);
  return content;
}

/** Escapes in a diff whose headers have none are the files' own content. */
function withoutColour(bytes: Buffer): Buffer {
  if (!bytes.includes(0x1b)) return bytes;
  // Latin-1 maps each byte to one character and back.
  const text = bytes.toString("latin1");
  return COLOURED_HEADER.test(text) ? Buffer.from(text.replace(COLOUR, ""), "latin1") : bytes;
}
