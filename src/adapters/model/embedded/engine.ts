import { pathToFileURL } from "node:url";
import { readFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { messageOf } from "../../../core/error.ts";
import type { Environment } from "../../../settings/settings.ts";
import { clip } from "../../../core/text.ts";
import { runtimeEntry, type Llama, type LlamaModel, type Runtime } from "./runtime.ts";

/** llama.cpp, started in this process. */
export interface Engine {
  runtime: Runtime;
  llama: Llama;
  threads: number;
  load(modelPath: string): Promise<LlamaModel>;
}

export async function startEngine(env: Environment): Promise<Engine> {
  const runtime = (await import(pathToFileURL(runtimeEntry(env)).href)) as Runtime;
  const cores = usableCores();
  let firstLogLine: string | undefined;
  const llama = await runtime.getLlama({
    build: "never",
    skipDownload: true,
    progressLogs: false,
    maxThreads: cores,
    logLevel: "error",
    logger: (_level, message) => void (firstLogLine ??= clip(message.trim(), 200)),
  });

  const load = (modelPath: string): Promise<LlamaModel> => {
    firstLogLine = undefined;
    // The error says only that loading failed; the reason goes to the log.
    return llama.loadModel({ modelPath }).catch((error: unknown) => {
      throw new Error(firstLogLine ?? messageOf(error), { cause: error });
    });
  };
  return { runtime, llama, threads: Math.max(1, Math.min(cores, llama.cpuMathCores)), load };
}

/** llama.cpp's threads spin while they wait for each other, so one thread too many slows it several times over. */
function usableCores(): number {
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
