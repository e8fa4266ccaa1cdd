import { createHash, randomUUID } from "node:crypto";
import { mkdir, readFile, rename, rm, utimes, writeFile, readdir, stat } from "node:fs/promises";
import { join } from "node:path";
import { cacheFolder } from "../cache-folder.ts";
import { messageOf } from "../../core/error.ts";
import type { Environment } from "../../settings/settings.ts";
import type { Warning } from "../../core/warning.ts";
import type { Bill } from "./meter.ts";

/** The first word of every entry. An entry that opens otherwise is a miss. */
const FORMAT = "reticle-reply-1";
const LIMITS: CacheLimits = { maxBytes: 100 * 1024 * 1024, maxEntries: 5000 };

/** With the bill of the request that first got it. */
interface StoredReply extends Bill {
  reply: unknown;
}

/** No method rejects: a cache that does not work only costs money. */
export interface ReplyCache {
  get(key: string[]): Promise<StoredReply | undefined>;
  put(key: string[], entry: StoredReply): Promise<void>;
  warnings(): Warning[];
  /** Brings the folder back within its limits. */
  close(): Promise<void>;
}

/** One file an entry: a line with the format and a checksum, then JSON. */
export function openReplyCache(env: Environment, limits = LIMITS): ReplyCache {
  const folder = join(cacheFolder(env), "replies");
  let hasGrown = false;
  let problem: string | undefined;

  return {
    get: (key) => readEntry(folder, sha256(JSON.stringify(key))).catch(() => undefined),
    async put(key, entry) {
      try {
        await writeEntry(folder, sha256(JSON.stringify(key)), entry);
        hasGrown = true;
      } catch (error) {
        problem ??= messageOf(error);
      }
    },
    warnings() {
      const message = `Replies could not be cached, so a rerun will pay for them again (${problem}). Point XDG_CACHE_HOME at a writable folder.`;
      return problem === undefined ? [] : [{ code: "cache-unwritable", message }];
    },
    async close() {
      if (hasGrown) await prune(folder, limits).catch(() => {});
    },
  };
}

async function readEntry(folder: string, name: string): Promise<StoredReply | undefined> {
  const path = join(folder, name);
  const [header, json = ""] = (await readFile(path, "utf8")).split("\n");
  if (header !== headerOf(name, json)) return undefined;
  // Pruning goes by this time, so entries in use stay.
  await utimes(path, new Date(), new Date()).catch(() => {});
  return JSON.parse(json) as StoredReply;
}

async function writeEntry(folder: string, name: string, entry: StoredReply): Promise<void> {
  const json = JSON.stringify(entry);
  const draft = join(folder, `${name}.${randomUUID()}.tmp`);
  await mkdir(folder, { recursive: true, mode: 0o700 });
  try {
    await writeFile(draft, `${headerOf(name, json)}\n${json}\n`, { mode: 0o600 });
    // Another run sees the old entry or the new one, never a part.
    await rename(draft, join(folder, name));
  } catch (error) {
    await rm(draft, { force: true });
    throw error;
  }
}

function headerOf(name: string, json: string): string {
  return `${FORMAT} ${sha256(name + json)}`;
}

function sha256(text: string): string {
  return createHash("sha256").update(text).digest("hex");
}

interface CacheLimits {
  maxBytes: number;
  maxEntries: number;
}

/** Removes the files that were used longest ago. Other runs may be doing the same. */
async function prune(folder: string, { maxBytes, maxEntries }: CacheLimits): Promise<void> {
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
