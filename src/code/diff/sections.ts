import type { FileDiff, FileStatus } from "../../core/change.ts";
import type { Cursor } from "./cursor.ts";
import { type Label, parseLabel, pathOfGitHeader, pathOfNames, unquote } from "./header-paths.ts";
import { emptyContent, readHunks } from "./read-hunks.ts";
import { brokenHunk, missingFileName } from "./refusals.ts";

/** What one patch does to one file. A series of patches may hold several for the same file. */
export interface Section {
  file: FileDiff;
  /** Abbreviated blob ids, where the diff states them. */
  oldBlob?: string;
  newBlob?: string;
}

export const GIT_HEADER = "diff --git ";
const GIT_FIELD =
  /^(old mode|new mode|new file mode|deleted file mode|(?:rename|copy) (?:from|to)|(?:dis)?similarity index|index) (.+)$/s;
const GIT_INDEX = /^([\da-f]+)\.\.([\da-f]+)(?: (\d+))?/;
const GIT_BINARY = /^(?:GIT binary patch\s*$|Binary files? )/;

/** Reads from a `diff --git` line to the end of that file's hunks. */
export function readGitSection(cursor: Cursor): Section {
  const names = cursor.take().slice(GIT_HEADER.length);
  const fields = withoutPadding(readFields(cursor), names);
  const [oldLabel, newLabel] = readLabels(cursor) ?? [];
  const from = fields.get("rename from") ?? fields.get("copy from");
  const to = fields.get("rename to") ?? fields.get("copy to");
  const path = to ? unquote(to) : pathOfUnmoved(names, oldLabel, newLabel);
  if (!path || (from !== undefined && unquote(from) === "")) throw missingFileName();

  const binary = GIT_BINARY.test(cursor.peek());
  if (binary) cursor.skip();
  else if (newLabel && !cursor.peek().startsWith("@@ ") && fields.has("index")) throw brokenHunk("truncated", path);

  const [, oldBlob, newBlob, mode] = GIT_INDEX.exec(fields.get("index") ?? "") ?? [];
  const oldMode = fields.get("old mode") ?? fields.get("deleted file mode") ?? mode;
  const newMode = fields.get("new mode") ?? fields.get("new file mode") ?? mode;
  const file: FileDiff = {
    path,
    ...(from && { oldPath: unquote(from) }),
    status: gitStatus(fields, oldLabel, newLabel),
    binary,
    ...(oldMode && { oldMode }),
    ...(newMode && { newMode }),
    ...readHunks(cursor, path),
  };
  return { file, oldBlob, newBlob };
}

function pathOfUnmoved(names: string, oldLabel: Label | undefined, newLabel: Label | undefined): string | undefined {
  // A name that truly ends in a space has it on both sides.
  const trimmed = names.trimEnd();
  return (
    pathOfGitHeader(names) ??
    pathOfGitHeader(trimmed) ??
    pathOfNames(oldLabel?.name, newLabel?.name) ??
    / b\/(.+)$/s.exec(trimmed)?.[1]
  );
}

/** Copying from a terminal pads lines with spaces. A name keeps its own if nothing else has any and the header agrees. */
function withoutPadding(fields: Map<string, string>, names: string): Map<string, string> {
  const isName = (key: string): boolean => /^(?:rename|copy) /.test(key);
  const padded = [...fields].some(([key, value]) => !isName(key) && value !== value.trimEnd());
  for (const [key, value] of fields) {
    if (padded || !`${names} `.includes(`${value} `)) fields.set(key, value.trimEnd());
  }
  return fields;
}

function readFields(cursor: Cursor): Map<string, string> {
  const fields = new Map<string, string>();
  for (let field = GIT_FIELD.exec(cursor.peek()); field; field = GIT_FIELD.exec(cursor.peek())) {
    fields.set(field[1] ?? "", field[2] ?? "");
    cursor.skip();
  }
  return fields;
}

function readLabels(cursor: Cursor): [Label, Label] | undefined {
  if (!cursor.peek().startsWith("--- ")) return undefined;
  const oldLabel = parseLabel(cursor.take());
  return [oldLabel, cursor.peek().startsWith("+++ ") ? parseLabel(cursor.take()) : oldLabel];
}

function gitStatus(fields: Map<string, string>, oldLabel: Label | undefined, newLabel: Label | undefined): FileStatus {
  if (fields.has("rename from")) return "renamed";
  if (fields.has("copy from")) return "copied";
  if (fields.has("new file mode") || (oldLabel && oldLabel.name === undefined)) return "added";
  if (fields.has("deleted file mode") || (newLabel && newLabel.name === undefined)) return "deleted";
  return "modified";
}

/** Reads a file as GNU diff, Subversion and Mercurial write it, if one starts at the cursor. */
export function readPlainSection(cursor: Cursor): Section | undefined {
  const [first = "", second = "", third = ""] = cursor.peekLines(3);
  if (!second.startsWith("+++ ") || !third.startsWith("@@ ")) return undefined;
  cursor.skip();
  cursor.skip();
  const oldLabel = parseLabel(first);
  const newLabel = parseLabel(second);
  const path = pathOfNames(oldLabel.name, newLabel.name);
  if (!path) throw missingFileName();

  let status: FileStatus = "modified";
  if (oldLabel.markedAbsent && third.startsWith("@@ -0,0 ")) status = "added";
  else if (newLabel.markedAbsent && third.includes(" +0,0 @@")) status = "deleted";
  return { file: { path, status, binary: false, ...readHunks(cursor, path) } };
}

/** Reads the one line by which those three tools report a binary file. Subversion names it earlier, after `Index:`. */
export function parseBinaryNotice(line: string, indexedPath: string | undefined): Section | undefined {
  let path = /^Binary file (.+) has changed$/.exec(line)?.[1];
  if (line.startsWith("Cannot display: file marked as a binary type")) path = indexedPath;
  if (line.startsWith("Binary files ") && line.endsWith(" differ")) {
    const names = line.slice("Binary files ".length, -" differ".length).split(" and ");
    const half = Math.floor(names.length / 2);
    path = pathOfNames(names.slice(0, half).join(" and "), names.slice(half).join(" and "));
  }
  return path ? { file: { path, status: "modified", binary: true, ...emptyContent() } } : undefined;
}
