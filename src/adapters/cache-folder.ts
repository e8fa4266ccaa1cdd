import { homedir } from "node:os";
import { isAbsolute, join } from "node:path";
import type { Environment } from "../settings/settings.ts";

/** Where replies, local models and fetched git objects are kept, by each system's convention. */
export function cacheFolder(env: Environment, platform: string = process.platform): string {
  const { XDG_CACHE_HOME, LOCALAPPDATA, HOME } = env;
  if (XDG_CACHE_HOME && isAbsolute(XDG_CACHE_HOME)) return join(XDG_CACHE_HOME, "reticle");
  if (platform === "win32" && LOCALAPPDATA) return join(LOCALAPPDATA, "reticle", "Cache");
  return join(HOME || homedir(), platform === "darwin" ? "Library/Caches" : ".cache", "reticle");
}
