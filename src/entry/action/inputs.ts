import { ReticleError } from "../../core/error.ts";
import { parseSettingText } from "../../settings/schema.ts";
import { SETTING_ROWS, type Environment } from "../../settings/settings.ts";
import type { SettingsLayers } from "../run/pull-request-settings.ts";

/** The runner passes an input that was not given as the empty string. */
export function readInput(env: Environment, name: string): string | undefined {
  const text = env[`INPUT_${name.toUpperCase()}`];
  return text?.trim() ? text : undefined;
}

export function readSwitch(env: Environment, name: string): boolean {
  const text = readInput(env, name)?.trim().toLowerCase() ?? "false";
  if (text === "true" || text === "false") return text === "true";
  throw new ReticleError("settings", `The input ${name} must be true or false.`);
}

export function readLayers(env: Environment): Pick<SettingsLayers, "defaults" | "overrides"> {
  const values: Record<string, unknown> = {};
  for (const { name, key } of SETTING_ROWS.filter(({ input }) => input)) {
    const text = readInput(env, name);
    if (text !== undefined) values[key] = parseSettingText(key, text, `The input ${name}`);
  }
  const config = readInput(env, "config");
  return {
    defaults: config === undefined ? undefined : { name: "the config input", text: config },
    overrides: { origin: "the Action's inputs", values },
  };
}
