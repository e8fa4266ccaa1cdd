import type { Learning } from "./settings.ts";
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
