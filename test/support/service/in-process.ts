import { onTestFinished } from "vitest";
import { parseConfig } from "../../../src/entry/service/config.ts";
import { createLog } from "../../../src/entry/service/log.ts";
import { TIMING } from "../../../src/entry/service/timing.ts";
import { startServer } from "../../../src/entry/service/webhook/start.ts";
import { startWorker } from "../../../src/entry/service/worker/start.ts";
import { bugFinder } from "../bug-finder.ts";
import { until } from "../gitea/process.ts";
import { startModelServer } from "../model-server.ts";
import { cleanEnvironment } from "../repository.ts";
import { deliver } from "./deliveries.ts";
import { endedReviews, isIdle, PRICES, SECRETS } from "./processes.ts";
import { startValkey } from "./valkey.ts";

const BRISK = { ...TIMING, quietMs: 100, retryPausesMs: [100, 100] };
const ANY_PORT = { host: "127.0.0.1", port: 0 };

/** The service with short waits, in this process, on a real Valkey. It has no worker until `addWorker`. */
export async function startService(forge, { kind = "github", settings = {}, timing = {}, env = forge.env }: any = {}) {
  const valkey = await startValkey();
  const model = await startModelServer(bugFinder());
  const file = {
    repositories: { [kind]: ["acme/**"] },
    catchUp: false,
    ...model.settings,
    modelPrices: PRICES,
    ...settings,
  };
  const logs: any[] = [];
  const start = async (what, options, ownFile = file) => {
    const setup = {
      config: parseConfig("service.yaml", JSON.stringify(ownFile)),
      env: cleanEnvironment({ ...env, ...SECRETS, REDIS_URL: valkey.url }),
      log: createLog({ write: (line) => logs.push(JSON.parse(line)) }),
      timing: { ...BRISK, ...timing },
    };
    const running = await what(setup, options);
    let stopped;
    const stop = () => (stopped ??= running.stop());
    onTestFinished(stop);
    return { url: running.url, stop };
  };
  const { url } = await start(startServer, ANY_PORT);

  return {
    url,
    valkey,
    model,
    logs,
    addServer: () => start(startServer, ANY_PORT),
    addWorker: (changes = {}) => start(startWorker, { ...ANY_PORT, concurrency: 2 }, { ...file, ...changes }),
    deliver: (request) => deliver(url, request),
    idle: () => until("an empty queue", () => isIdle(url)),
    outcomes: () => endedReviews({ logs }).map(({ outcome }) => outcome),
  };
}

/** Keeps the finder's next call waiting until `release`. */
export function holdFinder(model) {
  const { find } = model.handlers;
  let release;
  const released = new Promise((resolve) => (release = resolve));
  onTestFinished(() => release());
  const reached = new Promise((resolve) => {
    model.handlers.find = async (call) => {
      model.handlers.find = find;
      resolve(call);
      await released;
      return find(call);
    };
  });
  return { reached, release };
}
