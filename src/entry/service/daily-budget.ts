import { randomUUID } from "node:crypto";
import { setTimeout as delay } from "node:timers/promises";
import type { Redis } from "ioredis";
import type { Budget, BudgetRequest } from "../../ports/model.ts";
import { KEY_PREFIX } from "./valkey.ts";

/** Valkey adds whole numbers exactly. */
const UNITS_A_USD = 1e6;
const POLL_MS = 250;
const RENEWALS_A_LEASE = 3;
const KEEP_SECONDS = 3 * 24 * 60 * 60;
const [REFUSED, WAIT] = [-1, -2];

// A day has a hash, of `committed` and of each open grant, and a sorted set of when each grant's lease ends. A grant is
// committed in full at once and refunded when it is settled, so a dead worker's stays spent with no clean-up.
const NOW = `
local time = redis.call("TIME")
local now = time[1] * 1000 + math.floor(time[2] / 1000)`;

const RESERVE = `${NOW}
local id, cap, least, most, leaseMs = ARGV[1], tonumber(ARGV[2]), tonumber(ARGV[3]), tonumber(ARGV[4]), ARGV[5]
local repeated = redis.call("HGET", KEYS[1], id)
if repeated then return tonumber(repeated) end

local free = cap - (redis.call("HGET", KEYS[1], "committed") or 0)
if free < most then
  local refundable = 0
  for _, other in ipairs(redis.call("ZRANGEBYSCORE", KEYS[2], now, "+inf")) do
    refundable = refundable + (redis.call("HGET", KEYS[1], other) or 0)
  end
  if free + refundable < least then return ${REFUSED} end
  if refundable > 0 then return ${WAIT} end
end

local granted = math.min(free, most)
redis.call("HINCRBY", KEYS[1], "committed", granted)
redis.call("HSET", KEYS[1], id, granted)
redis.call("ZADD", KEYS[2], now + leaseMs, id)
for _, key in ipairs(KEYS) do redis.call("EXPIRE", key, ${KEEP_SECONDS}) end
return granted`;

const RENEW = `${NOW}
redis.call("ZADD", KEYS[2], "XX", now + ARGV[2], ARGV[1])`;

const SETTLE = `
local granted = redis.call("HGET", KEYS[1], ARGV[1])
if not granted then return end
redis.call("HINCRBY", KEYS[1], "committed", ARGV[2] - granted)
redis.call("HDEL", KEYS[1], ARGV[1])
redis.call("ZREM", KEYS[2], ARGV[1])`;

interface DailyBudgetOptions {
  capUsd: number;
  leaseMs: number;
  now?: () => Date;
}

/** A cap for each UTC day, across all workers. A call counts towards the day on which it was granted. */
export function createDailyBudget(valkey: Redis, options: DailyBudgetOptions): Budget {
  const { capUsd, leaseMs, now = () => new Date() } = options;

  async function reserve(request: BudgetRequest): ReturnType<Budget["reserve"]> {
    const { minUsd, maxUsd, keepBackUsd, signal } = request;
    const id = randomUUID();
    const amounts = [Math.floor((capUsd - keepBackUsd) * UNITS_A_USD), unitsOf(minUsd), unitsOf(maxUsd)];
    while (!signal?.aborted) {
      const keys = keysOf(now());
      const run = (script: string, ...args: number[]): Promise<unknown> => valkey.eval(script, 2, ...keys, id, ...args);
      const granted = Number(await run(RESERVE, ...amounts, leaseMs));
      if (granted === REFUSED) return undefined;
      if (granted === WAIT) {
        await delay(POLL_MS);
        continue;
      }

      const renewal = setInterval(() => void run(RENEW, leaseMs).catch(() => {}), leaseMs / RENEWALS_A_LEASE).unref();
      return {
        grantedUsd: Math.min(maxUsd, granted / UNITS_A_USD),
        async settle(costUsd) {
          clearInterval(renewal);
          await run(SETTLE, unitsOf(costUsd));
        },
      };
    }
    return undefined;
  }

  return { reserve };
}

/** What is spent or reserved today. */
export async function readCommittedUsd(valkey: Redis, now = new Date()): Promise<number> {
  return Number(await valkey.hget(keysOf(now)[0], "committed")) / UNITS_A_USD;
}

function keysOf(date: Date): [grants: string, leases: string] {
  const key = `${KEY_PREFIX}:budget:${date.toISOString().slice(0, "YYYY-MM-DD".length)}`;
  return [key, `${key}:leases`];
}

function unitsOf(usd: number): number {
  return Math.ceil(usd * UNITS_A_USD);
}
