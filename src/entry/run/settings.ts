import { createReadStream, existsSync } from "node:fs";
import { lstat, realpath, stat } from "node:fs/promises";
import { isAbsolute, join, relative, resolve, sep } from "node:path";
import { buffer } from "node:stream/consumers";
import {
  assertSmall,
  findSettingsFile,
  MAX_SETTINGS_BYTES,
  placesOf,
  unreadable,
  type ReadFile,
  type SettingsFile,
} from "../../settings/files.ts";
import { withFolderSettings } from "../../settings/folders.ts";
import { loadLearnings } from "../../settings/learnings.ts";
import { mergeLayers, type ResolvedSettings } from "../../settings/merge.ts";
import { loadGuidelines } from "../../code/context/guidelines.ts";
import type { Plan } from "../../core/report.ts";
import type { Source } from "../../ports/source.ts";
import { messageOf, ReticleError } from "../../core/error.ts";
import type { Learning } from "../../settings/settings.ts";
import { decodeText } from "../../core/text.ts";
import { findRoot, type Repository } from "../../adapters/git/repository.ts";
import { captureGit, runGit } from "../../adapters/git/run.ts";
import type { CommonOptions, InProcess } from "./options.ts";

/** The origin of whatever `options.settings` sets. */
export const OPTIONS_ORIGIN = "options.settings";

export interface LocalSettings extends ResolvedSettings, Project {
  learnings: Learning[];
  /** These settings, with those of the folders above the paths added. */
  forPaths(paths: string[]): Promise<LocalSettings>;
}

/** Where settings and learnings live: the repository's root, or the folder itself outside a repository. */
export interface Project {
  root: string;
  read: ReadFile;
}

/** The repository's own file may be a stranger's, so it is untrusted; a file that the user names is trusted. */
export async function loadLocalSettings(options: InProcess<CommonOptions>): Promise<LocalSettings> {
  const { cwd, env, settings: values = {} } = options;
  const { root, read } = await openProject(options);
  const config = options.config === undefined ? undefined : await readConfigFile(cwd, options.config);
  const file = config ?? (await findSettingsFile(read));
  const learnings = await loadLearnings(read);

  const repositoryFile = file && { ...file, trusted: config !== undefined };
  const sources = { repositoryFile, overrides: { origin: OPTIONS_ORIGIN, values }, env };
  // The parser and the schema take longer to load than a small plan takes to make.
  const resolved =
    !file && JSON.stringify(values) === "{}"
      ? mergeLayers([], env)
      : (await import("../../settings/resolve.ts")).resolveSettings(sources);
  const local: LocalSettings = {
    ...resolved,
    learnings,
    root,
    read,
    forPaths: (paths) => withFolderSettings(local, paths, read, config),
  };
  return local;
}

/** The plan, with the settings files behind it and the guidelines that its passes would hold. */
export async function withRuleFiles(plan: Plan, { files }: ResolvedSettings, source: Source): Promise<Plan> {
  const paths = plan.passes.flatMap((pass) => pass.files);
  const guidelines = await loadGuidelines(source, paths, Infinity);
  return { ...plan, ruleFiles: { settings: files, guidelines: guidelines.files } };
}

export async function openProject({ cwd, env, signal }: Repository): Promise<Project> {
  const folder = await stat(cwd).catch(() => undefined);
  if (!folder?.isDirectory()) throw new ReticleError("usage", `There is no folder ${cwd}. Check the path.`);
  const top = await findRoot({ cwd, env, signal });
  const root = top ?? resolve(cwd);
  const readLeftOut = top === undefined ? undefined : sparseReader({ cwd: top, env, signal });
  return {
    root,
    async read(path) {
      const target = await resolveInside(root, path);
      return target === undefined ? readLeftOut?.(path) : readText(target, path);
    },
  };
}

/** Reads those of our files that a sparse checkout keeps off the disk. One that the user has deleted stays deleted. */
function sparseReader(repository: Repository): ReadFile {
  const ours = [".reticle*", ".lupe*", ".coderabbit.*"].map((pattern) => `--exclude=${pattern}`);
  let listing: Promise<string> | undefined;
  return async (path) => {
    listing ??= runGit(repository, ["ls-files", "-t", "--stage", "-z", "--cached", "--ignored", ...ours]);
    const entry = (await listing).split("\0").find((line) => line.startsWith("S ") && line.endsWith(`\t${path}`));
    if (entry === undefined) return undefined;
    const [, mode, id = ""] = entry.split(" ");
    if (!mode?.startsWith("100")) throw unreadable(path);
    return decodeText((await captureGit(repository, ["cat-file", "blob", id])).stdout);
  };
}

export async function readConfigFile(cwd: string, name: string): Promise<SettingsFile> {
  const text = await readText(resolve(cwd, name), name);
  if (text === undefined) throw new ReticleError("settings", `There is no settings file ${name}. Check the path.`);
  return { name, text };
}

/** The real path of a file or folder, if it exists. A clone's symlink must not lead us to the user's other files. */
export async function resolveInside(root: string, path: string): Promise<string | undefined> {
  const target = await realpath(join(root, path)).catch((error: unknown) => absentOrRefuse(error, path));
  if (target === undefined) {
    for (const name of placesOf(path)) if (await isBrokenLink(join(root, name))) throw unreadable(name);
    return undefined;
  }
  const fromRoot = relative(await realpath(root), target);
  if (isAbsolute(fromRoot) || ["..", ".git"].includes(fromRoot.split(sep)[0] ?? "")) {
    throw new ReticleError("settings", `${path} is a link that leaves the repository. Replace it with a real file.`);
  }
  return target;
}

function isBrokenLink(file: string): Promise<boolean> {
  return lstat(file).then(
    (entry) => entry.isSymbolicLink() && !existsSync(file),
    () => false,
  );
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
  if (code === "ENOENT" || code === "ENOTDIR" || code === "ENAMETOOLONG") return undefined;
  const reason = code === "EISDIR" ? "it is a folder, not a file" : messageOf(error);
  throw new ReticleError("settings", `Cannot read ${name}: ${reason}.`, { cause: error });
}
