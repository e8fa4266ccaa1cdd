import type { FileDiff } from "../../core/change.ts";

/** A diff's files, by their names on either side. */
export class ChangeIndex {
  readonly byNewPath = new Map<string, FileDiff>();
  readonly byOldPath = new Map<string, FileDiff>();

  constructor(files: FileDiff[]) {
    for (const file of files) {
      if (file.status !== "deleted") this.byNewPath.set(file.path, file);
      if (file.status !== "added" && file.status !== "copied") this.byOldPath.set(file.oldPath ?? file.path, file);
    }
  }

  touches(path: string): boolean {
    return this.byNewPath.has(path) || this.byOldPath.has(path);
  }

  pathsAfter(pathsBefore: string[]): string[] {
    return [...pathsBefore.filter((path) => !this.touches(path)), ...this.byNewPath.keys()].sort();
  }

  pathsBefore(pathsAfter: string[]): string[] {
    return [...pathsAfter.filter((path) => !this.touches(path)), ...this.byOldPath.keys()].sort();
  }
}
