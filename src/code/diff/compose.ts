import type { Hunk } from "../../core/change.ts";
import { type DiffLine, linesOf } from "./hunk.ts";
import { patchesDoNotChain } from "./refusals.ts";
import { hunksOf } from "./slice.ts";

type Edit = Pick<DiffLine, "marker" | "text" | "note">;

/** Neighbouring lines of the composed diff. */
interface Run {
  oldStart: number;
  newStart: number;
  edits: Edit[];
}

/** The hunks that do at once what the patches do in turn. Needs no file content beyond what they show. */
export function composeHunks(patches: Hunk[][], path: string): Hunk[] {
  if (patches.length <= 1) return patches[0] ?? [];
  // Halving keeps a long series from taking quadratic time.
  const half = Math.ceil(patches.length / 2);
  const [first, second] = [patches.slice(0, half), patches.slice(half)].map((part) =>
    composeHunks(part, path).flatMap((hunk) => [...linesOf(hunk)]),
  );
  return merge(first ?? [], second ?? [], path).flatMap((run) => hunksOf(numbered(run), ""));
}

/** Walks both patches along the version between them: the new side of the first, the old side of the second. */
function merge(first: DiffLine[], second: DiffLine[], path: string): Run[] {
  const runs: Run[] = [];
  const at = { old: 1, middle: 1, new: 1 };
  let [i, j] = [0, 0];
  while (i < first.length || j < second.length) {
    const middle = Math.min(first[i]?.newLine ?? Infinity, second[j]?.oldLine ?? Infinity);
    const early = first[i]?.newLine === middle ? first[i] : undefined;
    const late = second[j]?.oldLine === middle ? second[j] : undefined;
    if (middle > at.middle || runs.length === 0) {
      at.old += middle - at.middle;
      at.new += middle - at.middle;
      at.middle = middle;
      runs.push({ oldStart: at.old, newStart: at.new, edits: [] });
    }

    let edit: Edit | undefined;
    if (early?.marker === "-") {
      edit = first[i++];
    } else if (late?.marker === "+") {
      edit = second[j++];
    } else {
      if (early && late && early.text.trimEnd() !== late.text.trimEnd()) throw patchesDoNotChain(path);
      edit = composeLine(early, late);
      if (early) i++;
      if (late) j++;
      at.middle++;
    }
    if (!edit) continue;
    runs.at(-1)?.edits.push(edit);
    if (edit.marker !== "+") at.old++;
    if (edit.marker !== "-") at.new++;
  }
  return runs;
}

/** What the two patches together do with a line of the middle version. */
function composeLine(early: Edit | undefined, late: Edit | undefined): Edit | undefined {
  if (early?.marker === "+") return late?.marker === "-" ? undefined : early;
  return late ?? early;
}

function numbered({ oldStart, newStart, edits }: Run): DiffLine[] {
  let [oldLine, newLine] = [oldStart, newStart];
  return [...tidied(edits)].map(({ marker, text, note }) => ({
    marker,
    text,
    note,
    oldLine: marker === "+" ? oldLine : oldLine++,
    newLine: marker === "-" ? newLine : newLine++,
  }));
}

function* tidied(edits: Edit[]): Generator<Edit> {
  let block: Edit[] = [];
  for (const edit of edits) {
    if (edit.marker === " ") {
      yield* withoutReverts(block);
      yield edit;
      block = [];
    } else {
      block.push(edit);
    }
  }
  yield* withoutReverts(block);
}

/** Puts removals first, and turns what was removed and put back at either end of the block into context. */
function withoutReverts(block: Edit[]): Edit[] {
  const removed = block.filter(({ marker }) => marker === "-");
  const added = block.filter(({ marker }) => marker === "+");
  const most = Math.min(removed.length, added.length);
  const isSame = (a?: Edit, b?: Edit): boolean => a?.text === b?.text && a?.note === b?.note;
  let [head, tail] = [0, 0];
  while (head < most && isSame(removed[head], added[head])) head++;
  while (head + tail < most && isSame(removed.at(-1 - tail), added.at(-1 - tail))) tail++;
  const asContext = ({ text }: Edit): Edit => ({ marker: " ", text });
  return [
    ...added.slice(0, head).map(asContext),
    ...removed.slice(head, removed.length - tail),
    ...added.slice(head, added.length - tail),
    ...added.slice(added.length - tail).map(asContext),
  ];
}
