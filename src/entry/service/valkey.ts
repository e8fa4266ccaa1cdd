import { once } from "node:events";
import { Redis, type RedisOptions } from "ioredis";
import { ReticleError } from "../../core/error.ts";
import type { Environment } from "../../settings/settings.ts";
import type { Log } from "./log.ts";

export const KEY_PREFIX = "reticle";

const RECONNECT_MS = 500;
const FIRST_CONTACT_MS = 2_000;

const RETRY_OPTIONS = {
  /** For webhooks: fail at once when the server is away, and well within a forge's 5 seconds when it is silent. */
  none: { enableOfflineQueue: false, maxRetriesPerRequest: 0, commandTimeout: 1_500, socketTimeout: 10_000 },
  /** For a review: sit out a restart. Every command on it is safe to repeat. */
  some: { maxRetriesPerRequest: null, commandTimeout: 30_000 },
  /** For BullMQ's worker, which requires it. */
  endless: { maxRetriesPerRequest: null },
} satisfies Record<string, RedisOptions>;

export function valkeyUrlIn(env: Environment): string {
  const url = env.REDIS_URL?.trim() ?? "";
  if (/^rediss?:\/\/./.test(url) && URL.canParse(url)) return url;
  const problem = url === "" ? "is not set" : "is not an address that opens with redis:// or rediss://";
  throw new ReticleError(
    "usage",
    `REDIS_URL ${problem}. Name a Valkey or Redis server, such as redis://localhost:6379.`,
  );
}

/** Reconnects for ever. The caller listens for errors. */
export function connectValkey(url: string, retries: keyof typeof RETRY_OPTIONS): Redis {
  return new Redis(url, { ...RETRY_OPTIONS[retries], retryStrategy: () => RECONNECT_MS });
}

/** Logs each change of the connection's state. Resolves after the first try to connect, whatever came of it. */
export async function watchValkey(valkey: Redis, log: Log): Promise<void> {
  let lastProblem: string | undefined;
  valkey.on("error", (error: NodeJS.ErrnoException) => {
    // The rest of a server's refusal can quote the command, and with it the password.
    const problem = error.code ?? error.message.split(/[,`']/)[0];
    if (problem !== lastProblem) log.error({ problem }, "the queue cannot be reached; check REDIS_URL");
    lastProblem = problem;
  });
  valkey.on("ready", () => {
    lastProblem = undefined;
    log.info("connected to the queue");
    void warnIfNotDurable(valkey, log);
  });
  await once(valkey, "ready", { signal: AbortSignal.timeout(FIRST_CONTACT_MS) }).catch(() => {});
}

async function warnIfNotDurable(valkey: Redis, log: Log): Promise<void> {
  const info = await valkey.info().catch(() => "");
  if (/^aof_enabled:0/m.test(info)) log.warn("a restart of the queue loses accepted work; set appendonly yes");
  if (/^maxmemory_policy:(?!noeviction)/m.test(info)) {
    log.warn("the queue may evict accepted work; set maxmemory-policy noeviction");
  }
}
