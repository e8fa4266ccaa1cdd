import { ReticleError } from "../../core/error.ts";
import { clip } from "../../core/text.ts";

const MAX_SHOWN_PATH_LENGTH = 200;

function badDiff(cause: string, cure: string): ReticleError {
  return new ReticleError("bad-diff", `Cannot read the diff: ${cause}. ${cure}.`);
}

/** A file name may hold line breaks and terminal escapes; a message may not. */
export function showPath(path: string): string {
  return clip(path, MAX_SHOWN_PATH_LENGTH).replace(/[\p{Cc}\u2028\u2029]/gu, "?");
}

export function notUnified(): ReticleError {
  return badDiff("it is not a unified diff", "Pass the output of `git diff`, `git format-patch` or `diff -u`");
}

export function combinedDiff(): ReticleError {
  return badDiff("it is a combined merge diff", "Compare the merge with one parent: `git diff MERGE^ MERGE`");
}

export function loneCarriageReturns(): ReticleError {
  return badDiff("its lines end in a carriage return alone", "Save it with LF or CRLF line endings");
}

export function wordDiff(path: string): ReticleError {
  return badDiff(`malformed hunk (word diff) in ${showPath(path)}`, "Make it again without --word-diff");
}

export function brokenHunk(kind: "truncated" | "malformed", path: string): ReticleError {
  return badDiff(`${kind} hunk in ${showPath(path)}`, "Make it again, and pass it whole and unedited");
}

export function missingFileName(): ReticleError {
  return badDiff("it is not a unified diff, as a part of it names no file", "Make it again, and pass it whole");
}

export function patchesDoNotChain(path: string): ReticleError {
  return badDiff(
    `its patches to ${showPath(path)} do not follow from one another`,
    "Pass the net change instead: `git diff BASE...HEAD`",
  );
}
