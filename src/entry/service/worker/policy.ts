import { resolveSettings, type ResolvedSettings } from "../../../settings/resolve.ts";
import type { Settings } from "../../../settings/settings.ts";
import type { SettingsLayers } from "../../run/pull-request-settings.ts";

const OPERATOR = "the service's settings";
const DEFAULT_DEADLINE_MINUTES = 30;

/** What a repository's file may do to each key. A new setting does not compile until it is listed. */
const RIGHTS = {
  provider: "none",
  models: "none",
  baseURL: "none",
  modelPrices: "none",
  contextWindow: "none",
  timeoutSeconds: "none",
  headers: "none",
  extraBody: "none",
  effort: "none",

  maxCostUsd: "lower",
  deadlineMinutes: "lower",
  maxChunks: "lower",
  maxChunkTokens: "lower",
  maxFiles: "lower",
  maxFileTokens: "lower",
  reviewConcurrency: "lower",

  profile: "set",
  language: "set",
  ranking: "set",
  minLikelihood: "set",
  pathFilters: "set",
  pathInstructions: "set",
  codingStandards: "set",
  maxFindings: "set",
  confidenceThreshold: "set",
  categoryThresholds: "set",
  pathThresholds: "set",
  suppressAdvisory: "set",
  minSeverityToComment: "set",
  failOnSeverity: "set",
  failOnSkipped: "set",
  failOnIncomplete: "set",
  packing: "set",
  retrievalTopK: "set",
  thorough: "set",
  skipDraft: "set",
  skip: "set",
} as const satisfies Record<keyof Settings, "none" | "lower" | "set">;

export interface Policy {
  /** For a repository without a file. */
  settings: Settings & { deadlineMinutes: number };
  layers: SettingsLayers;
}

/** The operator's settings are each repository's defaults, and its limits. */
export function createPolicy(given: Partial<Settings>): Policy {
  const { deadlineMinutes = DEFAULT_DEADLINE_MINUTES } = given;
  const defaults = { name: OPERATOR, text: JSON.stringify({ ...given, deadlineMinutes }) };
  // The default of `maxChunks` depends on the packing.
  const limitsUnder = (packing: Settings["packing"] | undefined): Settings =>
    resolveSettings({ defaults, overrides: { origin: OPERATOR, values: { packing } }, env: {} }).settings;

  return {
    settings: { ...limitsUnder(undefined), deadlineMinutes },
    layers: {
      defaults,
      // Trust only spares the file a refusal for its baseURL: `constrain` takes back all that trust would allow.
      trustRepositoryFile: true,
      constrain: (resolved) => constrain(resolved, limitsUnder(resolved.settings.packing)),
    },
  };
}

function constrain({ settings, origins, warnings }: ResolvedSettings, limits: Settings): ResolvedSettings {
  const overruled = (Object.keys(RIGHTS) as (keyof Settings)[]).filter((key) => {
    if (RIGHTS[key] === "lower") return Number(settings[key] ?? Infinity) > Number(limits[key] ?? Infinity);
    return RIGHTS[key] === "none" && JSON.stringify(settings[key]) !== JSON.stringify(limits[key]);
  });
  const asked = overruled.filter((key) => ![undefined, "default"].includes(origins[key]));
  const list = asked.filter((key) => !origins[key]?.startsWith(OPERATOR)).map((key) => `${key} (${origins[key]})`);
  const message = `The service's operator decides these, so the repository's values are not used: ${list.join(", ")}.`;

  return {
    settings: { ...settings, ...Object.fromEntries(overruled.map((key) => [key, limits[key]])) },
    origins: { ...origins, ...Object.fromEntries(overruled.map((key) => [key, OPERATOR])) },
    untrustedPrices: [],
    warnings: [
      ...warnings.filter(({ code }) => code !== "provider-switched"),
      ...(list.length > 0 ? [{ code: "operator-decides", message }] : []),
    ],
  };
}
