import { ReticleError } from "../../../core/error.ts";
import { createBudget } from "../../../adapters/model/budget.ts";
import { openModels } from "../../../adapters/model/open.ts";
import { createDailyBudget } from "../daily-budget.ts";
import { createApp, listen } from "../http.ts";
import { Inbox } from "../inbox.ts";
import type { Running, Setup } from "../process.ts";
import { connectValkey, valkeyUrlIn, watchValkey } from "../valkey.ts";
import { createAccess } from "./access.ts";
import { CatchUp } from "./catch-up.ts";
import { consumeJobs } from "./consumer.ts";
import { createWorkerMetrics } from "./metrics.ts";
import { createPolicy, type Policy } from "./policy.ts";
import { createReviewer } from "./reviewer.ts";
import { startWatchdog } from "./watchdog.ts";

interface WorkerOptions {
  concurrency: number;
  host: string;
  /** Without it the worker does not listen. */
  port?: number;
}

/** `reticle worker`. It refuses to start with settings under which it could only fail the jobs that it takes. */
export async function startWorker(setup: Setup, { concurrency, host, port }: WorkerOptions): Promise<Running> {
  const { config, env, log, timing } = setup;
  const url = valkeyUrlIn(env);
  const policy = createPolicy(config.settings);
  const access = createAccess(config.forges, policy.settings.deadlineMinutes, env);
  await checkModels(policy, setup);

  const valkey = connectValkey(url, "some");
  await watchValkey(valkey, log);
  const { registry, record, onRecorded } = createWorkerMetrics();
  const listening = port === undefined ? undefined : listen(createApp(valkey, registry, log), { host, port });
  const listener = await listening?.catch((error: unknown) => {
    valkey.disconnect();
    throw error;
  });

  const capUsd = config.dailyBudgetUsd;
  const dailyBudget = capUsd === undefined ? undefined : createDailyBudget(valkey, { capUsd, leaseMs: timing.leaseMs });
  const reviewer = createReviewer({ access, policy, dailyBudget, env, onRecorded, overtimeMs: timing.overtimeMs });
  const inbox = new Inbox(valkey, timing);
  const stopWatchdog = startWatchdog(timing.frozenMs);
  const catchUp = new CatchUp(setup, { valkey, inbox, access });
  const drain = consumeJobs({ config, inbox, catchUp, reviewer, log, record }, { url, concurrency, timing });
  const stopping = new AbortController();
  // Not waited for: a round that is cut off loses nothing.
  void catchUp.runUntil(stopping.signal);
  return {
    url: listener?.url,
    async stop() {
      stopping.abort();
      await drain();
      await stopWatchdog();
      await listener?.close();
      valkey.disconnect();
    },
  };
}

/** Opening the models checks the key, and with a budget the prices. It calls none of them. */
async function checkModels({ settings }: Policy, { config, env, log }: Setup): Promise<void> {
  const capUsd = config.dailyBudgetUsd ?? settings.maxCostUsd;
  const budget = capUsd === undefined ? undefined : createBudget(capUsd);
  const models = await openModels({ settings, env, budget, untrustedPrices: [], cache: false });
  await models?.close();
  if (!models && settings.provider !== "none") {
    const cure = "Set a provider's key, or provider: none for the built-in checks alone.";
    throw new ReticleError("credentials", `No model is set up. ${cure}`);
  }
  if (models && config.dailyBudgetUsd === undefined) log.warn("nothing limits a day's cost; set dailyBudgetUsd");
}
