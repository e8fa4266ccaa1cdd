import type { FileDiff, LineRange } from "../../core/change.ts";
import { linesOf } from "../diff/hunk.ts";
import {
  ancestorsOf,
  declarationsAround,
  qualifiedName,
  type Declaration,
  type Outline,
} from "../syntax/declaration.ts";
import type { CodeFile } from "./codebase.ts";

export interface OutlinedFile {
  file: CodeFile;
  outline: Outline;
}

/** A name that code outside the diff may still use in its old way. */
export interface ChangedSymbol {
  /** What a use of it spells out: for a constructor, its class. */
  name: string;
  label: string;
  path: string;
  /** The type that it is a member of. */
  owner: string | undefined;
  fate: "removed or renamed" | "declared differently";
  /** Where it can be used, as far as its declaration tells. */
  reach: "file" | "folder" | "anywhere";
}

const CONSTRUCTORS = new Set(["constructor", "__init__", "initialize", "__construct"]);

/** Each run of changed lines, in the new file. One that only deletes is the two lines on either side of the gap. */
export function changedRanges(diff: FileDiff): LineRange[] {
  const ranges: LineRange[] = [];
  for (const hunk of diff.hunks) {
    let run: LineRange | undefined;
    let hasAdded = false;
    for (const { marker, newLine } of linesOf(hunk)) {
      if (marker === " ") [run, hasAdded] = [undefined, false];
      else if (!run) ranges.push((run = [Math.max(1, newLine - 1), newLine]));
      if (run && marker === "+") {
        run[0] = hasAdded ? run[0] : newLine;
        run[1] = newLine;
        hasAdded = true;
      }
    }
  }
  return ranges;
}

/** False when every edit lies in a function's body or only adds declarations: the old file then needs no parsing. */
export function mayChangeSymbols(diff: FileDiff, outline: Outline): boolean {
  return changedRanges(diff).some(([first, last]) => {
    const around = declarationsAround(outline, [first, last]);
    if (around.some(({ kind, headerEnd }) => kind === "function" && first > headerEnd)) return false;
    return diff.deletions > 0 || around.some(({ nameLine, headerEnd }) => nameLine < first && first <= headerEnd);
  });
}

export function changedSymbols(path: string, before: OutlinedFile, after: OutlinedFile | undefined): ChangedSymbol[] {
  const signatures = new Map<string, Set<string>>();
  for (const unit of after?.outline.declarations ?? []) {
    const key = qualifiedName(unit);
    if (after) signatures.set(key, (signatures.get(key) ?? new Set<string>()).add(signatureOf(after.file, unit)));
  }

  const symbols = new Map<string, ChangedSymbol>();
  for (const unit of before.outline.declarations.filter(isUsableElsewhere)) {
    const label = qualifiedName(unit);
    const signature = signatureOf(before.file, unit);
    const now = signatures.get(label);
    // A removed class stands for its members.
    const wentWithParent = unit.parent?.kind === "type" && !signatures.has(qualifiedName(unit.parent));
    if (now?.has(signature) || wentWithParent) continue;
    const name = CONSTRUCTORS.has(unit.name) ? (unit.owner ?? unit.name) : unit.name;
    const owner = name === unit.owner ? undefined : unit.owner;
    const fate = now ? "declared differently" : "removed or renamed";
    symbols.set(label, { name, label, path, owner, fate, reach: reachOf(path, unit, signature) });
  }
  return [...symbols.values()];
}

function isUsableElsewhere(unit: Declaration): boolean {
  return (
    unit.name !== "" &&
    unit.kind !== "scope" &&
    ancestorsOf(unit).every(({ kind }) => kind === "type" || kind === "scope")
  );
}

/** Without layout, so that a signature that was only wrapped differently is the same. */
function signatureOf(file: CodeFile, { nameLine, headerEnd }: Declaration): string {
  return file.lines
    .slice(nameLine - 1, headerEnd)
    .join(" ")
    .replace(/\s+/g, " ")
    .replace(/ ?([^\w ]) ?/g, "$1")
    .replaceAll(",)", ")")
    .trim();
}

function reachOf(path: string, { name }: Declaration, signature: string): ChangedSymbol["reach"] {
  if (path.endsWith(".go")) return /^\p{Lu}/u.test(name) ? "anywhere" : "folder";
  const isStatic = /\.(c|cc|cpp)$/.test(path) && signature.startsWith("static ");
  return isStatic || signature.startsWith("private ") ? "file" : "anywhere";
}
