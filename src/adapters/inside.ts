import { lstatSync } from "node:fs";
import { isAbsolute, join, relative, sep } from "node:path";
import { showPath } from "../code/diff/refusals.ts";
import { ReticleError } from "../core/error.ts";

/** With the spellings that Windows and macOS take for git's folder. */
const FORBIDDEN_SEGMENT = /^(?:\.*|\.git[. ]*(?::.*)?|git~1)$|[\p{Cc}\p{Cf}\\]/isu;

export function contains(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return !isAbsolute(way) && way.split(sep)[0] !== "..";
}

/** Where `path`, which may not exist yet, lies under `root`. Refuses one that leads out, into `.git` or through a symlink. */
export function pathInside(root: string, path: string): string {
  const segments = path.split("/").filter((segment) => segment !== ".");
  if (segments.length === 0 || isAbsolute(path) || segments.some((segment) => FORBIDDEN_SEGMENT.test(segment))) {
    throw new ReticleError("usage", `"${showPath(path)}" is not a path among the repository's files.`);
  }
  return segments.reduce((folder, segment) => {
    const next = join(folder, segment);
    if (!lstatSync(next, { throwIfNoEntry: false })?.isSymbolicLink()) return next;
    throw new ReticleError("usage", `"${showPath(path)}" is a symlink, or lies behind one.`);
  }, root);
}
