import { mkdir } from "node:fs/promises";
import { join, posix } from "node:path";
import { ReticleError } from "../../core/error.ts";
import { resolveInside } from "../run/settings.ts";
import { fileProblem } from "./file-problem.ts";

/** Makes a folder of the repository, one level at a time, so that no link in a clone leads a write out of it. */
export async function makeFolderInside(root: string, folder: string): Promise<void> {
  if (await resolveInside(root, folder)) return;
  await makeFolderInside(root, posix.dirname(folder));
  try {
    await mkdir(join(root, folder), { recursive: true });
  } catch (cause) {
    throw new ReticleError("usage", `Cannot create the folder ${folder}: ${fileProblem(cause)}.`, { cause });
  }
}
