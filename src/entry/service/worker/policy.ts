import { resolveSettings, type ResolvedSettings } from "../../../settings/resolve.ts";
import { SETTING_ROWS, withLimits, type Settings } from "../../../settings/settings.ts";
import type { SettingsLayers } from "../../run/pull-request-settings.ts";

const OPERATOR = "the service's settings";
const DEFAULT_DEADLINE_MINUTES = 30;

export interface Policy {
  /** For a repository without a file. */
  settings: Settings & { deadlineMinutes: number };
  layers: SettingsLayers;
}

/** The operator's settings are each repository's defaults, and its limits. */
export function createPolicy(given: Partial<Settings>): Policy {
  const { deadlineMinutes = DEFAULT_DEADLINE_MINUTES } = given;
  const defaults = { name: OPERATOR, text: JSON.stringify({ ...given, deadlineMinutes }) };
  const { settings } = resolveSettings({ defaults, env: {} });

  return {
    settings: { ...settings, deadlineMinutes },
    layers: {
      defaults,
      // Trust only spares the file a refusal for its baseURL: `constrain` takes back all that trust would allow.
      trustRepositoryFile: true,
      constrain: (resolved) => constrain(resolved, settings),
    },
  };
}

function constrain({ settings, origins, files, warnings }: ResolvedSettings, operator: Settings): ResolvedSettings {
  // A limit that the operator left unset binds at its default, which may depend on the repository's packing.
  const limits = withLimits({ ...operator, packing: settings.packing });
  const overruled = SETTING_ROWS.filter(({ key, access }) => {
    if (access === "limit") return Number(settings[key] ?? 0) > Number(limits[key] ?? Infinity);
    return access !== undefined && JSON.stringify(settings[key]) !== JSON.stringify(operator[key]);
  }).map(({ key }) => key);
  const asked = overruled.filter((key) => origins[key] !== "default" && !origins[key]?.startsWith(OPERATOR));
  const list = asked.map((key) => `${key} (${origins[key]})`);
  const message = `The service's operator decides these, so the repository's values are not used: ${list.join(", ")}.`;

  return {
    settings: { ...settings, ...Object.fromEntries(overruled.map((key) => [key, operator[key]])) },
    origins: { ...origins, ...Object.fromEntries(overruled.map((key) => [key, OPERATOR])) },
    files,
    untrustedPrices: [],
    warnings: [
      ...warnings.filter(({ code }) => code !== "provider-switched"),
      ...(list.length > 0 ? [{ code: "operator-decides", message }] : []),
    ],
  };
}
