import { shortHash } from "../core/text.ts";
import type { Fact, Learning } from "./settings.ts";
import type { ReadFile } from "./files.ts";

export const LEARNINGS_PATHS = [".reticle/learnings.json", ".lupe/learnings.json"] as const;

/** If both files exist, both count. */
export async function loadLearnings(read: ReadFile): Promise<Learning[]> {
  const learnings: Learning[] = [];
  for (const path of LEARNINGS_PATHS) {
    const text = await read(path);
    if (text === undefined) continue;
    const { parseLearnings } = await import("./learnings-file.ts");
    learnings.push(...parseLearnings(path, text));
  }
  return learnings;
}

export function isFact(learning: Learning): learning is Fact {
  return "fact" in learning;
}

export function wordsOf(learning: Learning): string {
  return isFact(learning) ? learning.fact : learning.phrase;
}

/** The same for two learnings that hide the same. It is stored, in a review's `suppressedBy`. */
export function hashLearning(learning: Learning): string {
  const { path = "" } = learning;
  return isFact(learning) ? shortHash(learning.fact, path) : shortHash(learning.phrase, path, learning.rule ?? "");
}

export function describeLearning(learning: Learning): string {
  const { path, source } = learning;
  const [rule, origin] = isFact(learning)
    ? [undefined, [learning.by && `said by ${learning.by}`, learning.about && `about ${learning.about}`, source]]
    : [learning.rule, [source]];
  const told = origin.filter(Boolean).join(", ");
  return [`"${wordsOf(learning)}"`, path && `in ${path}`, rule && `for ${rule}`, told && `(${told})`]
    .filter(Boolean)
    .join(" ");
}
