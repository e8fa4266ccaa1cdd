import { Option, type Command } from "commander";
import { ReticleError } from "../../core/error.ts";
import { SEVERITIES } from "../../core/finding.ts";
import { PROVIDERS, STRATEGIES, type Settings } from "../../settings/settings.ts";

/** Flags that set the key of their own name. Their values are checked by the settings' schema. */
const VALUE_FLAGS = [
  { key: "provider", flag: "--provider", value: "name", help: PROVIDERS.join(", ") },
  { key: "baseURL", flag: "--base-url", value: "url", help: "the provider's address" },
  { key: "profile", flag: "--profile", value: "name", help: "chill, or assertive for advisory findings too" },
  { key: "packing", flag: "--packing", value: "strategy", help: `${STRATEGIES.join(", ")} or auto` },
  { key: "maxFiles", flag: "--max-files", value: "count", help: "review only the highest-ranked files" },
  { key: "maxFindings", flag: "--max-findings", value: "count", help: "how many findings to report in full" },
  { key: "maxCostUsd", flag: "--max-cost-usd", value: "usd", help: "never spend more than this" },
  {
    key: "failOnSeverity",
    flag: "--fail-on-severity",
    value: "level",
    help: `exit 1 at or above ${SEVERITIES.join(", ")}; or none`,
  },
] as const satisfies { key: keyof Settings; flag: string; value: string; help: string }[];

export interface SettingFlags extends Record<string, unknown> {
  config?: string;
  model?: string;
  thorough?: true;
}

export function addSettingFlags(command: Command): Command {
  command
    .optionsGroup("Settings (a flag beats the file):")
    .option("--config <file>", "use this settings file in place of the repository's")
    .option("--model <id>", "the model that reads the change");
  for (const { flag, value, help } of VALUE_FLAGS) command.option(`${flag} <${value}>`, help);
  return command.option("--thorough", "use the deep model, and take a second look");
}

export async function settingsFromFlags(flags: SettingFlags): Promise<Partial<Settings>> {
  const settings: Record<string, unknown> = flags.thorough ? { thorough: true } : {};
  const parse = async (key: keyof Settings, text: string, flag: string): Promise<void> => {
    const { parseSettingText } = await import("../../settings/scalars.ts");
    settings[key] = parseSettingText(key, text, flag);
  };

  for (const { key, flag } of VALUE_FLAGS) {
    const text = flags[new Option(flag).attributeName()];
    if (typeof text === "string") await parse(key, text, flag);
  }
  if (flags.model !== undefined) {
    const model = flags.model.trim();
    if (model === "") throw new ReticleError("usage", "--model is empty. Give a model id, or leave the flag out.");
    // Whoever names a model expects it to read the change, under --thorough too. The cheaper roles stay as they are.
    settings.models = { review: model, deep: model };
  }
  return settings;
}

/** The flag behind a key that the command line has set. */
export function flagFor(key: string): string {
  if (key.startsWith("models")) return "--model";
  return VALUE_FLAGS.find((entry) => entry.key === key)?.flag ?? `--${key}`;
}
