import { isAbsolute, join, relative, resolve, sep } from "node:path";
import type { FileDiff } from "../../core/change.ts";
import { ReticleError } from "../../core/error.ts";
import type { Source } from "../../ports/source.ts";
import type { Warning } from "../../core/warning.ts";
import { showPath } from "../../code/diff/refusals.ts";

const MAX_NAMED_PATHS = 10;

/** The user's files and folders, from the root, which is itself `.`. `prefix` leads from the root to `cwd`. */
export function fromRoot(
  paths: string[],
  { cwd, root, prefix }: { cwd: string; root: string; prefix: string },
): string[] {
  return paths.map((path) => {
    // `cwd` may lead through a symlink, whereas git's root is a real path.
    const inside = [join(prefix, relative(cwd, resolve(cwd, path))), relative(root, resolve(cwd, path))]
      .map((candidate) => candidate.replaceAll(sep, "/").replace(/\/$/, "") || ".")
      .find((candidate) => !isAbsolute(candidate) && candidate.split("/")[0] !== "..");
    if (inside !== undefined && path !== "") return inside;
    throw new ReticleError("usage", `"${showPath(path)}" is outside the repository. Name a file or folder in it.`);
  });
}

export function isChosen(path: string | undefined, chosen: string[]): boolean {
  if (path === undefined) return false;
  return chosen.length === 0 || chosen.some((entry) => entry === "." || path === entry || path.startsWith(`${entry}/`));
}

/** A path that is not there is a mistake, which must not pass for a clean review. One that is unchanged only warns. */
export async function checkChosen(chosen: string[], files: FileDiff[], source: Source): Promise<Warning[]> {
  const idle = chosen.filter(
    (entry) => entry !== "." && !files.some((file) => isChosen(file.path, [entry]) || isChosen(file.oldPath, [entry])),
  );
  if (idle.length === 0) return [];
  const known = await source.list("head");
  const unknown = idle.find((entry) => !known.some((path) => isChosen(path, [entry])));
  if (unknown === undefined)
    return [{ code: "path-unchanged", message: `The change does not touch ${namePaths(idle)}.` }];
  throw new ReticleError(
    "usage",
    `"${showPath(unknown)}" matches no file. Check the spelling; to compare with a branch or commit, use --base.`,
  );
}

export function namePaths(paths: string[]): string {
  const named = paths.slice(0, MAX_NAMED_PATHS).map(showPath).join(", ");
  return paths.length > MAX_NAMED_PATHS ? `${named} and ${paths.length - MAX_NAMED_PATHS} more` : named;
}
