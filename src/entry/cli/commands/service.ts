import { InvalidArgumentError, type Command } from "commander";
import { declareCommand, wholeNumber, type Subcommand } from "../command.ts";

const DEFAULT_PORT = 8080;
const DEFAULT_CONCURRENCY = 4;
const MAX_CONCURRENCY = 256;
const parsePort = wholeNumber(0, 65_535);

interface ServiceFlags {
  config: string;
  host: string;
}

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

export const worker: Subcommand<ServiceFlags & { port?: number; concurrency: number }> = {
  declare() {
    const command = declareCommand("worker", "Review the pull requests that `reticle serve` has queued", [
      ["reticle worker --config service.yaml", "Needs REDIS_URL, the forge's credentials and the model's key"],
      ["reticle worker --config service.yaml --port 8081", "Also answer /healthz and /metrics"],
    ]);
    return addServiceFlags(command)
      .option("--port <number>", "answer /healthz and /metrics on this port", parsePort)
      .option("--concurrency <number>", "pull requests at once", wholeNumber(1, MAX_CONCURRENCY), DEFAULT_CONCURRENCY);
  },

  async run(flags, _operands, context) {
    const { runUntilStopped } = await import("../../service/process.ts");
    const { startWorker } = await import("../../service/worker/start.ts");
    await runUntilStopped(startWorker, flags, context);
    return 0;
  },
};

function addServiceFlags(command: Command): Command {
  return command
    .requiredOption("--config <file>", "the service's settings: repositories, models and limits")
    .option("--host <address>", "the address to listen on", parseHost, "127.0.0.1");
}

/** To Node, an empty host means every interface, and an unset shell variable must not ask for that. */
function parseHost(text: string): string {
  if (text.trim() === "") throw new InvalidArgumentError("Give an address, such as 0.0.0.0 for every interface.");
  return text;
}
