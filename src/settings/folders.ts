import pMap from "p-map";
import { ReticleError } from "../core/error.ts";
import { globForPath } from "../core/glob.ts";
import { findSettingsFile, type ReadFile, type SettingsFile } from "./files.ts";
import type { Layer, ResolvedSettings } from "./merge.ts";
import type { FolderSettings, Settings } from "./settings.ts";

const FOLDER_KEYS = ["codingStandards", "pathInstructions", "pathFilters", "confidenceThreshold", "pathThresholds"];
const CONCURRENT_READS = 8;

/**
 * Adds the settings files of the folders above these paths to the root's per-path lists. The last match in such a list
 * wins, so the outermost folder goes first. `config` is the file that the user named, which must not count twice.
 */
export async function withFolderSettings<Root extends ResolvedSettings>(
  root: Root,
  paths: string[],
  read: ReadFile,
  config?: SettingsFile,
): Promise<Root> {
  const found = await pMap(foldersAbove(paths), (folder) => findSettingsFile(read, folder), {
    concurrency: CONCURRENT_READS,
  });
  const files = found.flatMap((file) => (file && file.text !== config?.text ? file : []));
  if (files.length === 0) return root;

  const { fileLayer } = await import("./resolve.ts");
  const result = { ...root, warnings: [...root.warnings], files: [...root.files, ...files.map(({ name }) => name)] };
  const folders: FolderSettings = { root: root.settings, files: [] };
  const confidences: { folder: string; minConfidence: number }[] = [];
  for (const file of files) {
    const layer = fileLayer(file, false);
    const folder = file.name.replace(/[^/]+$/, "");
    folders.files.push({ folder, text: file.text });
    const own = layer.values.confidenceThreshold;
    if (own !== undefined) confidences.push({ folder, minConfidence: own });
    const minConfidence = confidences.findLast((above) => folder.startsWith(above.folder))?.minConfidence;
    result.settings = fold(result.settings, layer, folder, minConfidence);

    const ignored = Object.keys(layer.values).filter((key) => !FOLDER_KEYS.includes(key));
    if (ignored.length === 0) continue;
    const message = `${layer.originOf(ignored.slice(0, 1))}: only the root's settings file can set ${ignored.join(", ")}. Move that there, since it is not used here. A folder can set ${FOLDER_KEYS.join(", ")}.`;
    result.warnings.push({ code: "root-only-setting", message });
  }
  return { ...result, folders };
}

/** Each with its closing slash, and before the folders inside it. */
export function foldersAbove(paths: string[]): string[] {
  const folders = new Set<string>();
  for (const path of paths) {
    let folder = "";
    for (const name of path.split("/").slice(0, -1)) {
      // A diff from a file can name any path.
      if (/^(\.{0,2}|\.git)$|\0/.test(name)) break;
      folders.add((folder += `${name}/`));
    }
  }
  return [...folders].sort();
}

function fold(settings: Settings, layer: Layer, folder: string, minConfidence: number | undefined): Settings {
  const { codingStandards, pathInstructions = [], pathFilters = [], pathThresholds = [] } = layer.values;
  const all = `${globForPath(folder)}**`;
  const inFolder = (glob: string, key: string): string => {
    if (glob.split("/").includes("..")) {
      const message = `${layer.originOf([key])}: "${glob}" leaves ${folder}. Put it in the settings file of a folder above.`;
      throw new ReticleError("settings", message);
    }
    const bare = glob.replace(/\/+$/, "");
    return globForPath(folder) + (bare.includes("/") ? bare.replace(/^\.?\//, "") : `**/${bare}`);
  };
  const filters = pathFilters.map((filter) =>
    filter.startsWith("!") ? `!${inFolder(filter.slice(1), "pathFilters")}` : inFolder(filter, "pathFilters"),
  );
  return {
    ...settings,
    pathInstructions: [
      ...settings.pathInstructions,
      ...(codingStandards ? [{ path: all, instructions: codingStandards }] : []),
      ...pathInstructions.map((entry) => ({ ...entry, path: inFolder(entry.path, "pathInstructions") })),
    ],
    // A list that opens with a plain glob leaves out the rest of its own folder, not of the repository.
    pathFilters: [...settings.pathFilters, ...(filters[0]?.startsWith("/") ? [`!${all}`] : []), ...filters],
    pathThresholds: [
      ...settings.pathThresholds,
      ...(layer.values.confidenceThreshold === undefined ? [] : [{ glob: all, minConfidence }]),
      ...pathThresholds.map((entry) => ({ minConfidence, ...entry, glob: inFolder(entry.glob, "pathThresholds") })),
    ],
  };
}
