import { lstatSync, readFileSync } from "node:fs";
import { isAbsolute, join, sep } from "node:path";
import { textOf } from "../../core/text.ts";

export const MAX_SOURCE_BYTES = 32 * 1024 * 1024;
/** With the spellings that Windows takes for the same folder. */
const FORBIDDEN_SEGMENT = /^(?:\.*|\.git[. ]*(?::.*)?|git~1)$/is;

/** Reads a regular text file beneath `root`, by way of no symlink. */
export function readFromDisk(root: string, path: string): string | undefined {
  const segments = path.split(sep === "\\" ? /[\\/]/ : "/");
  if (isAbsolute(path) || segments.some((segment) => FORBIDDEN_SEGMENT.test(segment))) return undefined;
  // Synchronous, because thousands of small reads cost several times the CPU through the thread pool.
  try {
    const file = join(root, path);
    const stats = lstatSync(file);
    if (!stats.isFile() || stats.size > MAX_SOURCE_BYTES || !hasRealFolders(root, path)) return undefined;
    return textOf(readFileSync(file));
  } catch {
    return undefined;
  }
}

/** False if a folder on the way to the file is a symlink, or is gone. */
export function hasRealFolders(root: string, path: string): boolean {
  let folder = root;
  try {
    return path
      .split(sep === "\\" ? /[\\/]/ : "/")
      .slice(0, -1)
      .every((name) => lstatSync((folder = join(folder, name))).isDirectory());
  } catch {
    return false;
  }
}
