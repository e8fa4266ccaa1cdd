import {
  findSettingsFile,
  isSettingsPath,
  placesOf,
  unreadable,
  type ReadFile,
  type SettingsFile,
} from "../../settings/files.ts";
import { withFolderSettings } from "../../settings/folders.ts";
import { LEARNINGS_PATHS, loadLearnings } from "../../settings/learnings.ts";
import { resolveSettings, type ResolvedSettings } from "../../settings/resolve.ts";
import type { FileDiff } from "../../core/change.ts";
import { ReticleError, unlessForgeFails } from "../../core/error.ts";
import type { Contents } from "../../ports/forge.ts";
import type { Revision, Source } from "../../ports/source.ts";
import type { Environment, Learning } from "../../settings/settings.ts";
import type { Warning } from "../../core/warning.ts";

/** Where a pull request's settings come from, lowest first. */
export interface SettingsLayers {
  /** An organisation's or an operator's, beneath the repository's file. */
  defaults?: SettingsFile;
  /** Whether the default branch's file may decide everything, as it may in that repository's own CI. */
  trustRepositoryFile: boolean;
  /** Stands in for the default branch's file, and is trusted. */
  file?: SettingsFile;
  overrides?: { origin: string; values: unknown };
  /** Has the last word: for an operator's limits. */
  constrain?: (resolved: ResolvedSettings) => ResolvedSettings;
}

export interface PullRequestSettings extends ResolvedSettings {
  learnings: Learning[];
}

/** The default branch's settings and learnings; "repair" when they are broken and the pull request only mends them. */
export async function loadPullRequestSettings(
  { files, source }: Contents,
  layers: SettingsLayers,
  env: Environment,
): Promise<PullRequestSettings | "repair"> {
  const paths = files.map(({ path }) => path);
  const problemAtHead = files.some(touchesSettings)
    ? await findProblem(readerAt(source, "head"), paths, env).catch(asUnchecked)
    : undefined;
  const readTrusted = readerAt(source, "trusted");
  try {
    const loaded = await load(readTrusted, paths, layers, env);
    return { ...loaded, warnings: [...loaded.warnings, ...(problemAtHead ? [breakageWarning(problemAtHead)] : [])] };
  } catch (error) {
    const onlyMends = files.length > 0 && files.every(touchesOnlySettings) && problemAtHead === undefined;
    if (onlyMends && (await findProblem(readTrusted, paths, env))) return "repair";
    throw error;
  }
}

function readerAt(source: Source, revision: Revision): ReadFile {
  let listed: Promise<Set<string>> | undefined;
  return async (path) => {
    const text = await source.read(path, revision);
    if (text !== undefined) return text;
    // Where the forge gives no listing, the read itself has asked for the file.
    listed ??= source
      .list(revision)
      .catch(unlessForgeFails)
      .then((paths) => new Set(paths));
    for (const name of placesOf(path)) if ((await listed).has(name)) throw unreadable(name);
    return undefined;
  };
}

async function load(
  read: ReadFile,
  paths: string[],
  layers: SettingsLayers,
  env: Environment,
): Promise<PullRequestSettings> {
  const { defaults, overrides, constrain = (resolved) => resolved } = layers;
  const file = layers.file ?? (await findSettingsFile(read));
  const repositoryFile = file && { ...file, trusted: layers.file !== undefined || layers.trustRepositoryFile };
  const resolved = constrain(resolveSettings({ defaults, repositoryFile, overrides, env }));
  return withFolderSettings({ ...resolved, learnings: await loadLearnings(read) }, paths, read, layers.file);
}

/** Settings that cannot be read are not known to be broken, nor to mend anything. */
function asUnchecked(error: unknown): null {
  return unlessForgeFails(error) ?? null;
}

/** Only checks the files: nothing in them is used. */
async function findProblem(read: ReadFile, paths: string[], env: Environment): Promise<string | undefined> {
  try {
    await load(read, paths, { trustRepositoryFile: true }, env);
    return undefined;
  } catch (error) {
    if (error instanceof ReticleError && error.code === "settings") return error.message;
    throw error;
  }
}

function touchesSettings(file: FileDiff): boolean {
  return pathsOf(file).some(holdsSettings);
}

/** A rename also removes one file and adds another. Settings that are moved aside unchanged bring nothing to review. */
function touchesOnlySettings(file: FileDiff): boolean {
  const { status, oldPath = "", hunks, binary, unavailable } = file;
  const isUnchanged = hunks.length === 0 && !binary && !unavailable;
  return pathsOf(file).every(holdsSettings) || (status === "renamed" && isUnchanged && holdsSettings(oldPath));
}

function pathsOf({ path, oldPath, status }: FileDiff): string[] {
  return status === "renamed" && oldPath !== undefined ? [path, oldPath] : [path];
}

function holdsSettings(path: string): boolean {
  return isSettingsPath(path) || LEARNINGS_PATHS.some((learningsPath) => learningsPath === path);
}

function breakageWarning(problem: string): Warning {
  return { code: "settings-broken", message: `Once this is merged, every review will stop at: ${problem}` };
}
