import { declareCommand, type Subcommand } from "../command.ts";
import { addSettingFlags, settingsFromFlags, type SettingFlags } from "../setting-flags.ts";

export const mcp: Subcommand<SettingFlags> = {
  declare: () =>
    addSettingFlags(
      declareCommand("mcp", "Serve this repository to a coding agent, over standard input and output", [
        ["reticle mcp", "Use the configured model; without one, the agent answers"],
        ["reticle mcp --provider agent", "The agent answers, even if a key is set"],
      ]),
    ),

  async run(flags, _operands, context) {
    const { cwd, env, signal } = context;
    const { serveMcp } = await import("../../mcp/server.ts");
    await serveMcp(
      { cwd, env, signal, config: flags.config, settings: await settingsFromFlags(flags) },
      context.stdin(),
    );
    return 0;
  },
};
