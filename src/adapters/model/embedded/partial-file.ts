import { randomUUID } from "node:crypto";
import { mkdir, readdir, rename, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";

/** Stands for the owner in the name of a file that its run has let go. */
const NOBODY = 0;

export interface PartialFile {
  path: string;
  /** Leaves what has arrived for a later run. Does nothing once the file has been moved or removed. */
  release(): Promise<void>;
}

/**
 * A file beside `target` that only this run writes to: one that an earlier run left for the same content, else a new one.
 * The owner's process id is in the name and a claim is a rename, so there is no lock that a killed run could leave behind.
 */
export async function claimPartialFile(target: string, sha256: string): Promise<PartialFile> {
  const folder = dirname(target);
  const prefix = `${basename(target)}.${sha256.slice(0, 12)}.`;
  const ownedBy = (pid: number): string => join(folder, `${prefix}${pid}.${randomUUID().slice(0, 8)}.part`);
  const path = ownedBy(process.pid);

  await mkdir(folder, { recursive: true });
  for (const name of await readdir(folder)) {
    if (!name.startsWith(prefix) || isRunning(Number.parseInt(name.slice(prefix.length), 10))) continue;
    if (await moved(join(folder, name), path)) break;
  }
  await writeFile(path, "", { flag: "a" });
  return { path, release: () => rename(path, ownedBy(NOBODY)).catch(() => {}) };
}

function moved(from: string, to: string): Promise<boolean> {
  return rename(from, to).then(
    () => true,
    () => false,
  );
}

function isRunning(pid: number): boolean {
  try {
    // Signal 0 only asks whether the process exists.
    return pid > NOBODY && process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}
