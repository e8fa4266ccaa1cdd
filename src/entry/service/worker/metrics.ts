import { collectDefaultMetrics, Counter, Histogram, Registry } from "prom-client";
import type { ForgeKind } from "../../../ports/forge.ts";
import type { RecordedRun } from "../../../pull-request/job.ts";
import { eventsOf } from "../../../stats/events.ts";

const BUCKETS_SECONDS = [1, 5, 15, 30, 60, 120, 300, 900, 2400];

export interface Measurement {
  forge: ForgeKind;
  outcome: string;
  /** From the first delivery; undefined on a later attempt. */
  waitedSeconds: number | undefined;
  seconds: number;
  costUsd: number;
}

export function createWorkerMetrics(): {
  registry: Registry;
  record: (measurement: Measurement) => void;
  onRecorded: (run: RecordedRun) => void;
} {
  const registry = new Registry();
  collectDefaultMetrics({ register: registry });
  const registers = [registry];

  const reviews = new Histogram({
    name: "reticle_review_seconds",
    help: "Time that an attempt at a review took.",
    labelNames: ["forge", "outcome"],
    buckets: BUCKETS_SECONDS,
    registers,
  });
  const waits = new Histogram({
    name: "reticle_queue_wait_seconds",
    help: "Time from a job's arrival to its first attempt.",
    buckets: BUCKETS_SECONDS,
    registers,
  });
  const cost = new Counter({ name: "reticle_cost_usd_total", help: "What this worker's reviews cost.", registers });
  const pullRequests = new Counter({
    name: "reticle_pull_requests_total",
    help: "Pull requests that got their first review.",
    registers,
  });
  const findings = new Counter({
    name: "reticle_findings_total",
    help: "Findings that were posted, and what became of them.",
    labelNames: ["event", "severity", "category"],
    registers,
  });

  return {
    registry,
    onRecorded(run) {
      if (!run.before) pullRequests.inc();
      for (const event of eventsOf(run)) findings.inc({ ...event });
    },
    record({ forge, outcome, waitedSeconds, seconds, costUsd }) {
      reviews.observe({ forge, outcome }, seconds);
      if (waitedSeconds !== undefined) waits.observe(waitedSeconds);
      cost.inc(costUsd);
    },
  };
}
