import { Option, type Command } from "commander";
import { ReticleError } from "../../core/error.ts";
import { SETTING_ROWS, type Settings } from "../../settings/settings.ts";

const FLAG_ROWS = SETTING_ROWS.filter(({ flag }) => flag);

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
  for (const { name, flag, summary } of FLAG_ROWS) {
    const help = (summary.charAt(0).toLowerCase() + summary.slice(1, -1)).replaceAll("`", "");
    command.option(flag === true ? `--${name}` : `--${name} <${flag}>`, help);
  }
  return command;
}

export async function settingsFromFlags(flags: SettingFlags): Promise<Partial<Settings>> {
  const settings: Record<string, unknown> = {};
  for (const { key, name } of FLAG_ROWS) {
    const given = flags[new Option(`--${name}`).attributeName()];
    if (given === true) settings[key] = true;
    if (typeof given !== "string") continue;
    settings[key] = (await import("../../settings/schema.ts")).parseSettingText(key, given, `--${name}`);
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
  return `--${FLAG_ROWS.find((row) => row.key === key)?.name ?? "model"}`;
}
