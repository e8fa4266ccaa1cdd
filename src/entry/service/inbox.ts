import { randomUUID } from "node:crypto";
import { Queue, type JobsOptions } from "bullmq";
import type { Redis } from "ioredis";
import { JOB_VERSION, keyOf, TRIGGER, type Address, type QueuedTrigger } from "./job.ts";
import type { Timing } from "./timing.ts";
import { KEY_PREFIX } from "./valkey.ts";

export const QUEUE_NAME = "reviews";
/** The name of a job that a worker, not a webhook, asked for. */
export const FOLLOW_UP = "follow-up";

const KEEP_TRIGGERS_SECONDS = 30 * 24 * 60 * 60;
const KEPT_FAILED_JOBS = 1000;
const UNFINISHED = ["waiting", "delayed", "active"] as const;

const NOTE = `
redis.call(ARGV[1], KEYS[1], ARGV[2], ARGV[3])
redis.call("EXPIRE", KEYS[1], ARGV[4])`;

const CLEAR_UNCHANGED = `
for i = 1, #ARGV, 2 do
  if redis.call("HGET", KEYS[1], ARGV[i]) == ARGV[i + 1] then redis.call("HDEL", KEYS[1], ARGV[i]) end
end`;

/** What was waiting for a pull request at one moment. */
export interface Pending {
  triggers: QueuedTrigger[];
  /** Changes with every delivery. */
  stamp: string;
  /** Forgets these triggers, but not one that has been delivered again since. */
  clear(): Promise<unknown>;
}

/**
 * BullMQ keeps one job for a pull request, and one more behind it while it runs. It drops the data of the jobs that it
 * merges, so a push could swallow a `/reticle review`. Hence a job only names its pull request, and the triggers
 * gather beside it until a worker has answered them.
 */
export class Inbox {
  readonly #valkey: Redis;
  readonly #queue: Queue;
  readonly #timing: Timing;

  constructor(valkey: Redis, timing: Timing) {
    this.#valkey = valkey;
    this.#timing = timing;
    // The queue's own start-up checks run once, and if they meet an outage the queue stays broken after it.
    const unchecked = { skipWaitingForReady: true, skipVersionCheck: true, skipMetasUpdate: true };
    this.#queue = new Queue(QUEUE_NAME, { connection: valkey, prefix: KEY_PREFIX, ...unchecked });
    // The connection's errors, which it logs itself.
    this.#queue.on("error", () => {});
  }

  /** Resolves once Valkey has both. They share a connection and the trigger is sent first, so its job cannot miss it. */
  async add(address: Address, trigger: QueuedTrigger): Promise<void> {
    await Promise.all([
      this.#note("HSET", address, trigger),
      // Only a push puts the review off: anyone can comment.
      this.#wake("webhook", address, trigger.kind === "push"),
    ]);
  }

  /** A trigger that already waits keeps its stamp, so its attempts go on sharing one cap. */
  async addIfAbsent(address: Address, trigger: QueuedTrigger): Promise<void> {
    await Promise.all([this.#note("HSETNX", address, trigger), this.#wake("catch-up", address, false)]);
  }

  followUp(address: Address): Promise<void> {
    return this.#wake(FOLLOW_UP, address, false);
  }

  async read(address: Address): Promise<Pending> {
    const key = triggersKey(address);
    const stamps = await this.#valkey.hgetall(key);
    return {
      triggers: Object.keys(stamps).map((field) => TRIGGER.parse(JSON.parse(field))),
      stamp: Object.values(stamps).sort().join(),
      clear: () => this.#valkey.eval(CLEAR_UNCHANGED, 1, key, ...Object.entries(stamps).flat()),
    };
  }

  countJobs(): Promise<Record<string, number>> {
    return this.#queue.getJobCounts(...UNFINISHED);
  }

  #note(command: "HSET" | "HSETNX", address: Address, trigger: QueuedTrigger): Promise<unknown> {
    const field = JSON.stringify(trigger);
    return this.#valkey.eval(NOTE, 1, triggersKey(address), command, field, randomUUID(), KEEP_TRIGGERS_SECONDS);
  }

  async #wake(name: string, address: Address, reschedule: boolean): Promise<void> {
    const options: JobsOptions = {
      deduplication: { id: keyOf(address), keepLastIfActive: true, reschedule },
      delay: this.#timing.quietMs,
      attempts: this.#timing.retryPausesMs.length + 1,
      backoff: { type: "worker-decides" },
      removeOnComplete: true,
      removeOnFail: KEPT_FAILED_JOBS,
    };
    await this.#queue.add(name, { version: JOB_VERSION, address }, options);
  }
}

function triggersKey(address: Address): string {
  return `${KEY_PREFIX}:triggers:${keyOf(address)}`;
}
