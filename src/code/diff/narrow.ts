import type { FileDiff } from "../../core/change.ts";
import { linesOf, type DiffLine } from "./hunk.ts";
import { sliceDiff } from "./slice.ts";

const CONTEXT_LINES = 3;

/**
 * The part of a file's whole diff that is new since the last review, in the change's own line numbers.
 * `pushed` leads from the last head to this one, and `upstream` from the last merge base to this one.
 */
export function narrowFile(
  whole: FileDiff,
  pushed: FileDiff | undefined,
  upstream: FileDiff | undefined,
): FileDiff | undefined {
  if (!pushed && !upstream) return undefined;
  const isOpaque = (file: FileDiff | undefined): boolean => file?.unavailable !== undefined || file?.binary === true;
  if ([whole, pushed, upstream].some(isOpaque) || whole.hunks.length === 0) return whole;
  // A new name can bring a file out from under a filter, so none of it may have been read.
  if (pushed?.oldPath !== undefined) return whole;

  const push = editsOf(pushed);
  const base = editsOf(upstream);
  const deletedUpstream = new Set(base.deleted.map(({ text }) => text));
  const ownDeletions = push.deleted.filter(({ text }) => !deletedUpstream.has(text));
  const gaps = new Set(ownDeletions.map(({ newLine }) => newLine));

  // Taking back lines of an earlier push can leave no trace in the diff, yet break the rest of the change.
  const traces = new Set(
    changedLinesOf(whole).flatMap(({ marker, newLine }) => (marker === "+" ? [newLine, newLine + 1] : [newLine])),
  );
  if ([...gaps].some((gap) => !traces.has(gap))) return whole;

  const isNew = ({ marker, text, oldLine, newLine }: DiffLine): boolean => {
    // The tests against `base` find a merge that undid upstream's work, which no push shows.
    if (marker === "+") {
      return push.added.has(newLine) || gaps.has(newLine) || gaps.has(newLine + 1) || base.deletedTexts.has(text);
    }
    return marker === "-" && (gaps.has(newLine) || push.deletedTexts.has(text) || base.added.has(oldLine));
  };
  const slice = sliceDiff(whole, isNew, CONTEXT_LINES);
  return slice.hunks.length > 0 ? slice : undefined;
}

interface Edits {
  added: Set<number>;
  deleted: DiffLine[];
  /** Without lines such as `}`, which would match everywhere. */
  deletedTexts: Set<string>;
}

function editsOf(file: FileDiff | undefined): Edits {
  const lines = file ? changedLinesOf(file) : [];
  const deleted = lines.filter(({ marker }) => marker === "-");
  return {
    added: new Set(lines.filter(({ marker }) => marker === "+").map(({ newLine }) => newLine)),
    deleted,
    deletedTexts: new Set(deleted.map(({ text }) => text).filter((text) => /[\p{L}\d]/u.test(text))),
  };
}

function changedLinesOf({ hunks }: FileDiff): DiffLine[] {
  return hunks.flatMap((hunk) => [...linesOf(hunk)].filter(({ marker }) => marker !== " "));
}
