import { lstatSync, readFileSync } from "node:fs";
import { isAbsolute, join, sep } from "node:path";

export const MAX_SOURCE_BYTES = 32 * 1024 * 1024;
/** Git calls a file binary if there is a zero byte this near its start. */
const SNIFFED_BYTES = 8000;
/** With the spellings that Windows takes for the same folder. */
const FORBIDDEN_SEGMENT = /^(?:\.*|\.git[. ]*(?::.*)?|git~1)$/is;

/** Undefined for a binary. Bytes that are not UTF-8 become U+FFFD, and a byte-order mark stays, as in the diff. */
export function textOf(content: Buffer | undefined): string | undefined {
  return content?.subarray(0, SNIFFED_BYTES).includes(0) ? undefined : content?.toString();
}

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
