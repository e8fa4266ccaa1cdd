import { createHash, randomUUID } from "node:crypto";
import * as fs from "node:fs";
import { join } from "node:path";
import { messageOf } from "../core/error.ts";
import type { Environment } from "../settings/settings.ts";
import { cacheFolder } from "./cache-folder.ts";

export interface CacheLimits {
  maxBytes: number;
  maxEntries: number;
}

/** No method throws: a cache that does not work only costs time or money. */
export interface DiskCache<Value> {
  entry(key: unknown[]): { read(): Value | undefined; write(value: Value): void };
  /** Why an entry could not be written, if one could not. */
  problem(): string | undefined;
  /** Brings the folder back within its limits. */
  prune(): void;
}

/**
 * One file an entry: a line with `format` and a checksum, then JSON. An entry that opens otherwise is a miss.
 * Synchronous, because many small files cost several times the CPU through the thread pool.
 */
export function openDiskCache<Value>(
  env: Environment,
  { name: folderName, format }: { name: string; format: string },
  limits: CacheLimits,
): DiskCache<Value> {
  const folder = join(cacheFolder(env), folderName);
  let hasGrown = false;
  let problem: string | undefined;

  return {
    entry(key) {
      const name = sha256(JSON.stringify(key));
      const path = join(folder, name);
      const headerOf = (json: string): string => `${format} ${sha256(name + json)}`;
      return {
        read: () =>
          attempt(() => {
            const [header, json = ""] = fs.readFileSync(path, "utf8").split("\n");
            if (header !== headerOf(json)) return undefined;
            // Pruning goes by this time, so entries in use stay.
            attempt(() => fs.utimesSync(path, new Date(), new Date()));
            return JSON.parse(json) as Value;
          }),
        write(value) {
          const draft = `${path}.${randomUUID()}.tmp`;
          try {
            const json = JSON.stringify(value);
            fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
            fs.writeFileSync(draft, `${headerOf(json)}\n${json}\n`, { mode: 0o600 });
            // Another run sees the old entry or the new one, never a part.
            fs.renameSync(draft, path);
            hasGrown = true;
          } catch (error) {
            attempt(() => fs.rmSync(draft));
            problem ??= messageOf(error);
          }
        },
      };
    },
    problem: () => problem,
    prune() {
      if (hasGrown) attempt(() => prune(folder, limits));
    },
  };
}

/** Removes the files that were used longest ago. Other runs may be doing the same. */
function prune(folder: string, { maxBytes, maxEntries }: CacheLimits): void {
  const files = fs.readdirSync(folder).flatMap((name) => {
    const path = join(folder, name);
    const stats = attempt(() => fs.statSync(path));
    return stats ? { path, size: stats.size, usedAt: stats.mtimeMs } : [];
  });
  let bytes = 0;
  for (const [index, { path, size }] of files.sort((a, b) => b.usedAt - a.usedAt).entries()) {
    bytes += size;
    if (bytes > maxBytes || index >= maxEntries) attempt(() => fs.rmSync(path));
  }
}

function attempt<Result>(step: () => Result): Result | undefined {
  try {
    return step();
  } catch {
    return undefined;
  }
}

function sha256(text: string): string {
  return createHash("sha256").update(text).digest("hex");
}
