import { ReticleError } from "../core/error.ts";

export interface SettingsFile {
  name: string;
  text: string;
}

/** Reads a file by its path from the repository's root; undefined if there is none. One that cannot be read rejects. */
export type ReadFile = (path: string) => Promise<string | undefined>;

/** In the order in which they are looked for. */
const FOLDER_NAMES = [".reticle.yaml", ".reticle.yml"];
const ROOT_NAMES = [...FOLDER_NAMES, ".lupe.yaml", ".lupe.yml"];

export const MAX_SETTINGS_BYTES = 1_000_000;

/** `folder` has its closing slash. */
export function findSettingsFile(read: ReadFile, folder = ""): Promise<SettingsFile | undefined> {
  return findFirst(read, folder === "" ? ROOT_NAMES : FOLDER_NAMES.map((name) => folder + name));
}

export async function findFirst(read: ReadFile, paths: string[]): Promise<SettingsFile | undefined> {
  for (const name of paths) {
    const text = await read(name);
    if (text !== undefined) return { name, text };
  }
  return undefined;
}

export function isSettingsPath(path: string): boolean {
  return ROOT_NAMES.includes(path) || FOLDER_NAMES.some((name) => path.endsWith(`/${name}`));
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

/** The path, and its folder if that is one of ours: a broken link in either place hides the file. */
export function placesOf(path: string): string[] {
  return [path, ...(/^\.(?:reticle|lupe)(?=\/)/.exec(path) ?? [])];
}

/** For a file that git lists but that gives no text. Passing over it could switch a gate off. */
export function unreadable(name: string): ReticleError {
  const cure = "Make it a real file, saved as UTF-8";
  return new ReticleError(
    "settings",
    `Cannot read ${name}: it is not text, or is a link that leads to no file here. ${cure}.`,
  );
}
