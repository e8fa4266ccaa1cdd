import { lstat, mkdir, rm, writeFile } from "node:fs/promises";
import { dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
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
    await refuseLinks(cwd, dirname(path));
    await mkdir(dirname(path), { recursive: true });
    await rm(path, { force: true });
    await writeFile(path, renderSarif(review), { flag: "wx" });
  } catch (cause) {
    throw new ReticleError("usage", `Cannot write ${name}: ${messageOf(cause)}. Check the input sarif-file.`, {
      cause,
    });
  }
}

/** Links outside the workspace are the runner's own. */
async function refuseLinks(workspace: string, folder: string): Promise<void> {
  const inside = relative(workspace, folder);
  const names = inside.split(sep).filter(Boolean);
  if (isAbsolute(inside) || names[0] === "..") return;
  for (let depth = 1; depth <= names.length; depth++) {
    const ancestor = join(...names.slice(0, depth));
    const stats = await lstat(join(workspace, ancestor)).catch(() => undefined);
    if (stats?.isSymbolicLink()) throw new Error(`${ancestor} is a symbolic link`);
  }
}
