import { declareCommand, type Subcommand } from "../command.ts";
import { addServiceFlags, parsePort, wholeNumber, type ServiceFlags } from "../service-flags.ts";

const DEFAULT_CONCURRENCY = 4;
const MAX_CONCURRENCY = 256;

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
