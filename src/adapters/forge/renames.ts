import type { FileDiff } from "../../core/change.ts";
import { unlessForgeFails } from "../../core/error.ts";
import type { Remote } from "./remote.ts";

/** A forge lists a file that was only moved just as it does one whose edits are too large to show or count. */
export function mayBeOnlyMoved({ unavailable, oldPath, additions, deletions }: FileDiff): boolean {
  return unavailable !== undefined && oldPath !== undefined && additions + deletions === 0;
}

/** Clears the files whose contents have the same id under both names. Two listings serve for any number of them. */
export async function confirmMoves(files: FileDiff[], remote: Remote, from: string, to: string): Promise<FileDiff[]> {
  if (!files.some(mayBeOnlyMoved)) return files;
  const [before, after] = await Promise.all([from, to].map((ref) => remote.listFiles(ref).catch(unlessForgeFails)));
  return files.map((file) => {
    const { unavailable: _, ...unchanged } = file;
    const id = mayBeOnlyMoved(file) ? before?.objectIds?.get(file.oldPath ?? file.path) : undefined;
    return id && id === after?.objectIds?.get(file.path) ? unchanged : file;
  });
}
