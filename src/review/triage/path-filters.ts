import { matchesGlob } from "../../core/glob.ts";
import { isLockfile, looksGenerated, looksVendored } from "./known-paths.ts";

/** `named`: let in by a glob that singles the file out, which brings back a generated or vendored one. */
export type FilterVerdict = "excluded" | "included" | "named";

/** The last glob that matches decides. A list that opens with a plain glob leaves out what nothing matches. */
export function applyFilters(filters: string[], path: string): FilterVerdict {
  let verdict: FilterVerdict = filters[0] === undefined || filters[0].startsWith("!") ? "included" : "excluded";
  for (const filter of filters) {
    const excludes = filter.startsWith("!");
    if (!matchesGlob(path, excludes ? filter.slice(1) : filter)) continue;
    if (excludes) verdict = "excluded";
    else if (verdict !== "named") verdict = namesExplicitly(filter, path) ? "named" : "included";
  }
  return verdict;
}

/** True of `vendor/**`, `*.pb.go` and a file's own name. `src/**` and `*.go` merely sweep such files up. */
function namesExplicitly(glob: string, path: string): boolean {
  const name = path.slice(path.lastIndexOf("/") + 1);
  if (glob.replaceAll("\\", "").split("/").at(-1) === name) return true;
  if (isLockfile(path)) return /lock/i.test(glob.split("/").at(-1) ?? "");
  const spelledOut = glob.replace(/[*?]+/g, "x").replace(/[{},]/g, "/");
  const samples = [spelledOut, `${spelledOut}/x.js`];
  return samples.some((sample) => looksVendored(sample, () => true) || looksGenerated(sample, () => true));
}
