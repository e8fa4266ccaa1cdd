import { VERSION } from "../core/version.ts";
import type { Memo } from "../ports/memo.ts";
import type { Environment } from "../settings/settings.ts";
import { openDiskCache } from "./disk-cache.ts";

/** Each release has entries of its own, since its grammars and rules may differ. */
const KIND = { name: "outlines", format: `reticle-outline-1-${VERSION}` };
const LIMITS = { maxBytes: 50 * 1024 * 1024, maxEntries: 5000 };

/** Most files are the same from one review of a branch to the next, and parsing them is most of its work. */
export function openOutlineCache(env: Environment): { memo: Memo; close(): void } {
  const cache = openDiskCache<unknown>(env, KIND, LIMITS);
  return {
    async memo<Value>(key: unknown[], make: () => Value | Promise<Value>) {
      const entry = cache.entry(key);
      const known = entry.read();
      if (known !== undefined) return known as Value;
      const made = await make();
      entry.write(made);
      return made;
    },
    close: () => cache.prune(),
  };
}
