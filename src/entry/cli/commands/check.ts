import { Option } from "commander";
import { ReticleError } from "../../../core/error.ts";
import { inertJson } from "../../../report/json.ts";
import { declareCommand, type Subcommand } from "../command.ts";
import type { DownloadFlags } from "../consent.ts";
import { EXIT } from "../../../core/outcome.ts";
import { addSettingFlags, settingsFromFlags, type SettingFlags } from "../setting-flags.ts";

interface CheckFlags extends SettingFlags, DownloadFlags {
  live?: true;
  reproduce?: true;
  format?: "pretty" | "md" | "json";
}

export const check: Subcommand<CheckFlags> = {
  declare() {
    const command = declareCommand("check", "Show the settings, where each came from, and whether a key is set", [
      ["reticle check", "Read the settings; calls nothing"],
      ["reticle check --live", "Also try the key and the model, with one tiny call"],
    ])
      .option("--live", "make one tiny call to the model")
      .option("--reproduce", "run one of the project's tests in the sandbox")
      .option("--download", "with --live: allow the download of the embedded model")
      .addOption(new Option("--format <name>", "text unless json").choices(["pretty", "md", "json"]));
    return addSettingFlags(command);
  },

  async run(flags, _operands, context) {
    const { cwd, env, signal, stdout } = context;
    const { loadLocalSettings } = await import("../../run/settings.ts");
    const { describeSetup, renderSetup, tryModel } = await import("../setup.ts");

    const settings = await settingsFromFlags(flags);
    const local = await loadLocalSettings({ cwd, env, signal, config: flags.config, settings });
    const setup = await describeSetup(local, context);
    const unpriced = setup.warnings.find(({ code }) => code === "price-unknown");
    if (flags.live && unpriced) throw new ReticleError("price-unknown", unpriced.message);
    if (flags.reproduce) setup.reproduce = await (await import("../../run/sandbox.ts")).trySandbox(local, context);
    if (flags.live) setup.live = await tryModel(local, flags, context);

    stdout.write(flags.format === "json" ? inertJson(setup) : renderSetup(setup, stdout.colors));
    return setup.live?.ok === false || setup.reproduce?.ok === false ? EXIT.incomplete : 0;
  },
};
