import type { Redis } from "ioredis";
import { collectDefaultMetrics, Gauge, Histogram, Registry } from "prom-client";
import { readCommittedUsd } from "../daily-budget.ts";
import type { Inbox } from "../inbox.ts";
import type { WebhookContext } from "./receive.ts";

/** While the queue is down its gauges have no samples, and the rest are still served. */
export function createWebhookMetrics(
  inbox: Inbox,
  valkey: Redis,
): { registry: Registry } & Pick<WebhookContext, "onAnswer"> {
  const registry = new Registry();
  collectDefaultMetrics({ register: registry });

  new Gauge({
    name: "reticle_queue_jobs",
    help: "Pull requests in the queue. Delayed ones wait for their pushes to end, or for another attempt.",
    labelNames: ["state"],
    registers: [registry],
    async collect() {
      const counts = await inbox.countJobs().catch(() => ({}));
      this.reset();
      for (const [state, count] of Object.entries(counts)) this.set({ state }, count);
    },
  });
  new Gauge({
    name: "reticle_daily_budget_used_usd",
    help: "What all workers have spent or reserved of dailyBudgetUsd since 00:00 UTC.",
    registers: [registry],
    async collect() {
      const usd = await readCommittedUsd(valkey).catch(() => undefined);
      if (usd === undefined) this.remove();
      else this.set(usd);
    },
  });
  const answers = new Histogram({
    name: "reticle_webhook_seconds",
    help: "Time to answer a delivery.",
    labelNames: ["forge", "outcome"],
    buckets: [0.005, 0.025, 0.1, 0.5, 2],
    registers: [registry],
  });
  return { registry, onAnswer: (forge, outcome, seconds) => answers.observe({ forge, outcome }, seconds) };
}
