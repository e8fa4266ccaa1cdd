import { readdir, rm, stat } from "node:fs/promises";
import { join } from "node:path";

export interface CacheLimits {
  maxBytes: number;
  maxEntries: number;
}

/** Removes the files that were used longest ago. Other runs may be doing the same. */
export async function prune(folder: string, { maxBytes, maxEntries }: CacheLimits): Promise<void> {
  const paths = (await readdir(folder)).map((name) => join(folder, name));
  const files = await Promise.all(
    paths.map((path) =>
      stat(path).then(
        ({ size, mtimeMs }) => [{ path, size, mtimeMs }],
        () => [],
      ),
    ),
  );

  let bytes = 0;
  for (const [index, { path, size }] of files
    .flat()
    .sort((a, b) => b.mtimeMs - a.mtimeMs)
    .entries()) {
    bytes += size;
    if (bytes > maxBytes || index >= maxEntries) await rm(path, { force: true }).catch(() => {});
  }
}
