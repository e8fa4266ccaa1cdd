import { ReticleError } from "../core/error.ts";

export interface SettingsFile {
  name: string;
  text: string;
}

/** Reads a file by its path from the repository's root; undefined if there is none. */
export type ReadFile = (path: string) => Promise<string | undefined>;

/** In the order in which they are looked for. */
const SETTINGS_PATHS = [".reticle.yaml", ".reticle.yml", ".lupe.yaml", ".lupe.yml"];

export const MAX_SETTINGS_BYTES = 1_000_000;

export async function findSettingsFile(read: ReadFile): Promise<SettingsFile | undefined> {
  for (const name of SETTINGS_PATHS) {
    const text = await read(name);
    if (text !== undefined) return { name, text };
  }
  return undefined;
}

export function isSettingsPath(path: string): boolean {
  return SETTINGS_PATHS.includes(path);
}

export function isLupeFile(name: string): boolean {
  return /(^|[\\/:])\.lupe\.ya?ml\b/.test(name);
}

export function assertSmall(name: string, bytes: number): void {
  if (bytes <= MAX_SETTINGS_BYTES) return;
  throw new ReticleError(
    "settings",
    `${name} is over 1 MB, too large for settings or learnings. Is it the right file?`,
  );
}
