import { ReticleError } from "../../core/error.ts";
import { plural } from "../../core/text.ts";

const MEGABYTE = 1024 * 1024;
const CURE = "Review a smaller change: choose a nearer base, or only some of its folders.";

export const MAX_DIFF_BYTES = 200 * MEGABYTE;
export const MAX_DIFF_FILES = 50_000;
/** Past this a file keeps its counts and loses its hunks. */
export const MAX_FILE_DIFF_BYTES = 20 * MEGABYTE;

export function diffTooLarge(): ReticleError {
  return new ReticleError("too-large", `The diff is too large: over ${MAX_DIFF_BYTES / MEGABYTE} MB. ${CURE}`);
}

export function tooManyFiles(): ReticleError {
  return new ReticleError("too-large", `The diff is too large: over ${plural(MAX_DIFF_FILES, "file")}. ${CURE}`);
}
