import { randomUUID } from "node:crypto";
import { readdir, rename, rm, stat } from "node:fs/promises";
import { join } from "node:path";

/** A repository used this recently may be under review by another worker. */
const IN_USE_MS = 2 * 60 * 60_000;
/** The folder is the operator's choice, and may hold other things. */
const OUR_NAMES = /^([0-9a-f]{12}\.git|new-\w{6}|old-[0-9a-f-]{36})$/;

/** Removes the least recently used repositories until the rest fit. Other workers may do the same at once. */
export async function evictRepositories(folder: string, maxBytes: number): Promise<void> {
  const names = (await readdir(folder).catch(() => [])).filter((name) => OUR_NAMES.test(name));
  const entries = await Promise.all(
    names.map(async (name) => {
      const path = join(folder, name);
      return { path, bytes: await packedBytes(path), usedAt: await lastUsedAt(path) };
    }),
  );

  let totalBytes = entries.reduce((sum, { bytes }) => sum + bytes, 0);
  for (const { path, bytes } of entries.sort((a, b) => a.usedAt - b.usedAt)) {
    if (totalBytes <= maxBytes || Date.now() - (await lastUsedAt(path)) < IN_USE_MS) return;
    totalBytes -= bytes;
    // Moved aside first, so that no worker opens half a repository.
    const doomed = join(folder, `old-${randomUUID()}`);
    await rename(path, doomed)
      .then(() => rm(doomed, { recursive: true, force: true }))
      .catch(() => {});
  }
}

async function lastUsedAt(path: string): Promise<number> {
  return (await stat(path).catch(() => undefined))?.mtimeMs ?? 0;
}

/** Fetches are kept as packs, so these are all that has weight. */
async function packedBytes(repository: string): Promise<number> {
  const folder = join(repository, "objects", "pack");
  const names = await readdir(folder).catch(() => []);
  const files = await Promise.all(names.map((name) => stat(join(folder, name)).catch(() => undefined)));
  return files.reduce((sum, file) => sum + (file?.size ?? 0), 0);
}
