import { messageOf } from "../../core/error.ts";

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
