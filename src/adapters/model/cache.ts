import type { Warning } from "../../core/warning.ts";
import type { Environment } from "../../settings/settings.ts";
import { openDiskCache, type CacheLimits } from "../disk-cache.ts";
import type { Bill } from "./meter.ts";

const KIND = { name: "replies", format: "reticle-reply-1" };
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

export function openReplyCache(env: Environment, limits = LIMITS): ReplyCache {
  const cache = openDiskCache<StoredReply>(env, KIND, limits);
  return {
    get: async (key) => cache.entry(key).read(),
    put: async (key, entry) => cache.entry(key).write(entry),
    warnings() {
      const problem = cache.problem();
      const message = `Replies could not be cached, so a rerun will pay for them again (${problem}). Point XDG_CACHE_HOME at a writable folder.`;
      return problem === undefined ? [] : [{ code: "cache-unwritable", message }];
    },
    close: async () => cache.prune(),
  };
}
