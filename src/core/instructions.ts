import type { Change } from "./change.ts";
import { fitBytes, section } from "./fence.ts";
import { matchesGlob } from "./glob.ts";
import type { Settings } from "./settings.ts";

type Intent = Pick<Change, "title" | "description" | "commitMessages">;

/** What the author says of the change. Commit messages stand in for a missing description. */
export function intentSection({ title, description, commitMessages }: Intent, maxBytes: number): string {
  const parts = description.trim() === "" ? [title, ...commitMessages] : [title, description];
  const text = [...new Set(parts.map((part) => part.trim()))].filter((part) => part !== "").join("\n\n");
  return section("What the author claims (unverified)", "claims", fitBytes(text, maxBytes));
}

/** The `pathInstructions` that match any of the paths. */
export function standardsFor(paths: string[], settings: Settings): string {
  return settings.pathInstructions
    .filter((entry) => paths.some((path) => matchesGlob(path, entry.path)))
    .map((entry) => `For ${entry.path}: ${entry.instructions}`)
    .join("\n");
}
