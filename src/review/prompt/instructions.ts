import type { Change } from "../../core/change.ts";
import { fitBytes, section } from "../../core/fence.ts";
import { matchesGlob } from "../../core/glob.ts";
import type { Settings } from "../../settings/settings.ts";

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
