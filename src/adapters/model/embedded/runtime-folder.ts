import { existsSync } from "node:fs";
import { join } from "node:path";
import { cacheFolder } from "../../cache-folder.ts";
import type { Environment } from "../../../settings/settings.ts";

/** `runtime-lock.json` pins this version, and every package that it needs. */
export const RUNTIME_VERSION = "3.21.1";

export function runtimeFolder(env: Environment): string {
  return join(cacheFolder(env), "runtime", `node-llama-cpp-${RUNTIME_VERSION}-${process.platform}-${process.arch}`);
}

export function runtimeEntry(env: Environment): string {
  return join(runtimeFolder(env), "node_modules", "node-llama-cpp", "dist", "index.js");
}

/** The folder only ever appears whole, by a rename. */
export function isRuntimeInstalled(env: Environment): boolean {
  return existsSync(runtimeEntry(env));
}
