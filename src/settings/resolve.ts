import { ReticleError } from "../core/error.ts";
import type { Environment } from "./settings.ts";
import type { Warning } from "../core/warning.ts";
import { assertSmall, isLupeFile, type SettingsFile } from "./files.ts";
import { mergeLayers, type Layer, type ResolvedSettings } from "./merge.ts";
import { SETTINGS_SCHEMA } from "./schema.ts";
import { formatPath, isMapping, validate, type KeyPath } from "./validate.ts";
import { parseYaml } from "./yaml-source.ts";

export type { ResolvedSettings };

export interface SettingsSources {
  /** An organisation's or operator's settings, beneath the repository's. Trusted. */
  defaults?: SettingsFile;
  repositoryFile?: SettingsFile & { trusted: boolean };
  /** Flags, Action inputs or library options. Undefined values are ignored. */
  overrides?: { origin: string; values: unknown };
  env: Environment;
}

export function resolveSettings({ defaults, repositoryFile, overrides, env }: SettingsSources): ResolvedSettings {
  const layers: Layer[] = [];
  if (defaults) layers.push(fileLayer(defaults, true));
  if (repositoryFile) layers.push(fileLayer(repositoryFile, repositoryFile.trusted));
  if (overrides) layers.push(readLayer(overrides.values, () => overrides.origin, { trusted: true, lenient: false }));
  return { ...mergeLayers(layers, env), files: repositoryFile ? [repositoryFile.name] : [] };
}

export function fileLayer({ name, text }: SettingsFile, trusted: boolean): Layer {
  assertSmall(name, text.length);
  const source = parseYaml(name, text);
  return readLayer(source.values, (path) => `${name}:${source.lineOf(path)}`, { trusted, lenient: isLupeFile(name) });
}

function readLayer(
  raw: unknown,
  place: (path: KeyPath) => string,
  { trusted, lenient }: { trusted: boolean; lenient: boolean },
): Layer {
  const mapping = raw ?? {};
  if (!isMapping(mapping)) {
    throw new ReticleError("settings", `${place([])}: settings must be keys with values, such as "maxFindings: 5".`);
  }
  const warnings: Warning[] = [];
  const values = validate(mapping, SETTINGS_SCHEMA, [], {
    place,
    subject: (path) => `${place(path)}: ${formatPath(path)}`,
    onUnknownKey: lenient ? (message) => void warnings.push({ code: "unknown-setting", message }) : undefined,
  });
  return { values: SETTINGS_SCHEMA.parse(values), trusted, warnings, originOf: place };
}
