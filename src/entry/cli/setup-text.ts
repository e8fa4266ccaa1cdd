import { SETTINGS_SCHEMA } from "../../settings/schema.ts";
import type { Settings } from "../../settings/settings.ts";
import { clip, plural } from "../../core/text.ts";
import { inertTerminal, oneLine } from "../../report/inert.ts";
import type { Output } from "./output-stream.ts";
import type { Setup } from "./setup.ts";

const NAME_WIDTH = 21;
const VALUE_WIDTH = 12;
const MAX_VALUE_LENGTH = 200;

export function renderSetup(setup: Setup, colors: Output["colors"]): string {
  const inert = (text: string): string => inertTerminal(oneLine(text));
  const rows = settingRows(setup.settings).map(([key, value]) => {
    const origin = setup.origins[key] ?? "default";
    const row = `  ${key.padEnd(NAME_WIDTH)} ${inert(value).padEnd(VALUE_WIDTH)} ${inert(origin)}`;
    return origin === "default" ? colors.dim(row) : row;
  });
  const models = Object.entries(setup.models ?? {}).map(([role, id]) => `${role} ${id}`);
  const facts: [string, string][] = [
    ["Learnings", plural(setup.learnings, "phrase")],
    ["Provider", describeProvider(setup)],
    ["Models", models.join(", ") || "none"],
    ...setup.warnings.map(({ message }): [string, string] => ["Warning", message]),
  ];
  if (setup.live) facts.push(["Live call", `${setup.live.ok ? "worked" : "failed"}. ${setup.live.message}`]);

  const summary = facts.map(([name, text]) => `${colors.bold(`${name}:`)} ${inert(text)}`);
  return [colors.bold(`Settings for ${inert(setup.root)}`), ...rows, "", ...summary, ""].join("\n");
}

function settingRows(settings: Settings): [key: string, value: string][] {
  return SETTINGS_SCHEMA.keyof().options.flatMap((key): [string, string][] => {
    const roles = key === "models" ? Object.entries(settings.models) : [];
    if (roles.length > 0) return roles.map(([role, id]) => [`models.${role}`, String(id)]);
    const value = settings[key] ?? "unset";
    return [[key, clip(typeof value === "string" ? value : JSON.stringify(value), MAX_VALUE_LENGTH)]];
  });
}

function describeProvider({ settings, credentials, models }: Setup): string {
  const { provider, variable, present } = credentials;
  if (provider === "none") return "none; only the built-in checks run.";
  if (provider === "auto") {
    return models
      ? "embedded, because no API key is set and its model is on disk."
      : "none found: no API key is set. Set one, such as ANTHROPIC_API_KEY, or pass --download for a local model.";
  }
  if (settings.provider === "auto") return `${provider}, chosen because ${variable ?? "baseURL"} is set.`;
  if (variable === undefined) return `${provider}, without a key.`;
  return present ? `${provider}; ${variable} is set.` : `${provider}; ${variable} is missing. Set it before a review.`;
}
