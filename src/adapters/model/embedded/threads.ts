import { readFileSync } from "node:fs";
import { availableParallelism } from "node:os";

/** llama.cpp's threads spin while they wait for each other, so one thread too many slows it several times over. */
export function usableCores(): number {
  return Math.min(availableParallelism(), coresInQuota(readCgroupLimit()));
}

/** Reads a container's `cpu.max`, which Node 20 overlooks: "QUOTA PERIOD", or "max PERIOD" for no limit. */
export function coresInQuota(limit: string): number {
  const [quota = NaN, period = NaN] = limit.split(" ").map(Number);
  return quota > 0 && period > 0 ? Math.max(1, Math.floor(quota / period)) : Infinity;
}

function readCgroupLimit(): string {
  try {
    return readFileSync("/sys/fs/cgroup/cpu.max", "utf8");
  } catch {
    return "";
  }
}
