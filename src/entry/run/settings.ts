import { createReadStream } from "node:fs";
import { realpath, stat } from "node:fs/promises";
import { isAbsolute, join, relative, resolve, sep } from "node:path";
import { buffer } from "node:stream/consumers";
import {
  assertSmall,
  findSettingsFile,
  MAX_SETTINGS_BYTES,
  type ReadFile,
  type SettingsFile,
} from "../../settings/files.ts";
import { loadLearnings } from "../../settings/learnings.ts";
import { mergeLayers, type ResolvedSettings } from "../../settings/merge.ts";
import { messageOf, ReticleError } from "../../core/error.ts";
import type { Learning } from "../../settings/settings.ts";
import { decodeText } from "../../core/text.ts";
import { findRoot, type Repository } from "../../adapters/git/repository.ts";
import type { CommonOptions, InProcess } from "./options.ts";

/** The origin of whatever `options.settings` sets. */
export const OPTIONS_ORIGIN = "options.settings";

export interface LocalSettings extends ResolvedSettings {
  learnings: Learning[];
  root: string;
}

/** The repository's own file may be a stranger's, so it is untrusted; a file that the user names is trusted. */
export async function loadLocalSettings(options: InProcess<CommonOptions>): Promise<LocalSettings> {
  const { cwd, env, config, settings: values = {} } = options;
  const root = await findSettingsRoot(options);
  const read = workingTreeReader(root);
  const file = config === undefined ? await findSettingsFile(read) : await readConfigFile(cwd, config);
  const learnings = await loadLearnings(read);

  // The parser and the schema take longer to load than a small plan takes to make.
  if (!file && JSON.stringify(values) === "{}") return { ...mergeLayers([], env), learnings, root };
  const { resolveSettings } = await import("../../settings/resolve.ts");
  const repositoryFile = file && { ...file, trusted: config !== undefined };
  return {
    ...resolveSettings({ repositoryFile, overrides: { origin: OPTIONS_ORIGIN, values }, env }),
    learnings,
    root,
  };
}

/** Where settings and learnings live: the repository's root, or the folder itself outside a repository. */
export async function findSettingsRoot({ cwd, env, signal }: Repository): Promise<string> {
  const folder = await stat(cwd).catch(() => undefined);
  if (!folder?.isDirectory()) throw new ReticleError("usage", `There is no folder ${cwd}. Check the path.`);
  return (await findRoot({ cwd, env, signal })) ?? resolve(cwd);
}

export async function readConfigFile(cwd: string, name: string): Promise<SettingsFile> {
  const text = await readText(resolve(cwd, name), name);
  if (text === undefined) throw new ReticleError("settings", `There is no settings file ${name}. Check the path.`);
  return { name, text };
}

export function workingTreeReader(root: string): ReadFile {
  return async (path) => {
    const target = await resolveInside(root, path);
    return target && readText(target, path);
  };
}

/** The real path of a file or folder, if it exists. A clone's symlink must not lead us to the user's other files. */
export async function resolveInside(root: string, path: string): Promise<string | undefined> {
  const target = await realpath(join(root, path)).catch((error: unknown) => absentOrRefuse(error, path));
  if (target === undefined) return undefined;
  const fromRoot = relative(await realpath(root), target);
  if (isAbsolute(fromRoot) || ["..", ".git"].includes(fromRoot.split(sep)[0] ?? "")) {
    throw new ReticleError("settings", `${path} is a link that leaves the repository. Replace it with a real file.`);
  }
  return target;
}

async function readText(file: string, name: string): Promise<string | undefined> {
  const stream = createReadStream(file, { end: MAX_SETTINGS_BYTES });
  const bytes = await buffer(stream).catch((error: unknown) => absentOrRefuse(error, name));
  if (bytes === undefined) return undefined;
  assertSmall(name, bytes.length);
  return decodeText(bytes);
}

function absentOrRefuse(error: unknown, name: string): undefined {
  const { code } = error as NodeJS.ErrnoException;
  if (code === "ENOENT" || code === "ENOTDIR") return undefined;
  const reason = code === "EISDIR" ? "it is a folder, not a file" : messageOf(error);
  throw new ReticleError("settings", `Cannot read ${name}: ${reason}.`, { cause: error });
}
