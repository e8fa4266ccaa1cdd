import { mkdir } from "node:fs/promises";
import { join, posix } from "node:path";
import { messageOf, ReticleError } from "../../core/error.ts";

const PROBLEMS: Record<string, string> = {
  ENOENT: "there is no such file or folder",
  ENOTDIR: "a part of its path is not a folder",
  EISDIR: "it is a folder",
  EACCES: "permission is denied",
  EPERM: "permission is denied",
  EROFS: "the disk is read-only",
  ENOSPC: "the disk is full",
};

export function codeOf(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException).code;
}

/** A file system's error in plain words. */
export function fileProblem(error: unknown): string {
  return PROBLEMS[codeOf(error) ?? ""] ?? messageOf(error);
}

/** Makes a folder of the repository, one level at a time, so that no link in a clone leads a write out of it. */
export async function makeFolderInside(root: string, folder: string): Promise<void> {
  const { resolveInside } = await import("../run/settings.ts");
  if (await resolveInside(root, folder)) return;
  await makeFolderInside(root, posix.dirname(folder));
  try {
    await mkdir(join(root, folder), { recursive: true });
  } catch (cause) {
    throw new ReticleError("usage", `Cannot create the folder ${folder}: ${fileProblem(cause)}.`, { cause });
  }
}
