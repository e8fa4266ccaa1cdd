import { declareCommand, type Subcommand } from "../command.ts";
import { addServiceFlags, parsePort, type ServiceFlags } from "../service-flags.ts";

const DEFAULT_PORT = 8080;

export const serve: Subcommand<ServiceFlags & { port: number }> = {
  declare() {
    const command = declareCommand("serve", "Take a forge's webhooks, and queue pull requests for the workers", [
      ["reticle serve --config service.yaml", "Needs REDIS_URL and a secret such as GITHUB_WEBHOOK_SECRET"],
      ["reticle serve --config service.yaml --host 0.0.0.0", "Listen on every interface"],
    ]);
    return addServiceFlags(command).option("--port <number>", "the port to listen on", parsePort, DEFAULT_PORT);
  },

  async run(flags, _operands, context) {
    const { runUntilStopped } = await import("../../service/process.ts");
    const { startServer } = await import("../../service/webhook/start.ts");
    await runUntilStopped(startServer, flags, context);
    return 0;
  },
};
