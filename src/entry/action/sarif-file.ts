import { mkdir, rm, writeFile } from "node:fs/promises";
import { dirname, relative, resolve, sep } from "node:path";
import { contains, pathInside } from "../../adapters/inside.ts";
import { messageOf, ReticleError } from "../../core/error.ts";
import type { Review } from "../../core/report.ts";
import { renderSarif } from "../../report/sarif.ts";
import { readInput } from "./inputs.ts";
import type { Step } from "./step.ts";

/** The checkout may be the pull request's, which could have put a link at this path or at any folder above it. */
export async function writeSarif({ env, cwd }: Step, review: Review): Promise<void> {
  const name = readInput(env, "sarif-file")?.trim();
  if (name === undefined) return;
  const path = resolve(cwd, name);
  try {
    // Links outside the workspace are the runner's own.
    const folder = relative(cwd, dirname(path));
    if (folder !== "" && contains(cwd, path)) pathInside(cwd, folder.replaceAll(sep, "/"));
    await mkdir(dirname(path), { recursive: true });
    await rm(path, { force: true });
    await writeFile(path, renderSarif(review), { flag: "wx" });
  } catch (cause) {
    const problem = messageOf(cause).replace(/\.$/, "");
    throw new ReticleError("usage", `Cannot write ${name}: ${problem}. Check the input sarif-file.`, { cause });
  }
}
