import { parseSettingText } from "../../settings/scalars.ts";
import type { Environment, Settings } from "../../settings/settings.ts";
import type { SettingsLayers } from "../run/pull-request-settings.ts";

/** The inputs that stand for a setting. */
export const SETTING_INPUTS = {
  provider: "provider",
  models: "models",
  "base-url": "baseURL",
  profile: "profile",
  packing: "packing",
  thorough: "thorough",
  "skip-draft": "skipDraft",
  "max-files": "maxFiles",
  "max-findings": "maxFindings",
  "confidence-threshold": "confidenceThreshold",
  "suppress-advisory": "suppressAdvisory",
  "min-severity-to-comment": "minSeverityToComment",
  "fail-on-severity": "failOnSeverity",
  "fail-on-skipped": "failOnSkipped",
  "fail-on-incomplete": "failOnIncomplete",
  "max-chunk-tokens": "maxChunkTokens",
  "max-chunks": "maxChunks",
  "review-concurrency": "reviewConcurrency",
  "max-cost-usd": "maxCostUsd",
} as const satisfies Record<string, keyof Settings>;

/** The runner passes an input that was not given as the empty string. */
export function readInput(env: Environment, name: string): string | undefined {
  const text = env[`INPUT_${name.toUpperCase()}`];
  return text?.trim() ? text : undefined;
}

export function readLayers(env: Environment): Pick<SettingsLayers, "defaults" | "overrides"> {
  const values: Record<string, unknown> = {};
  for (const [name, key] of Object.entries(SETTING_INPUTS)) {
    const text = readInput(env, name);
    if (text !== undefined) values[key] = parseSettingText(key, text, `The input ${name}`);
  }
  const config = readInput(env, "config");
  return {
    defaults: config === undefined ? undefined : { name: "the config input", text: config },
    overrides: { origin: "the Action's inputs", values },
  };
}
