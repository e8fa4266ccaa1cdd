import { pathToFileURL } from "node:url";
import { messageOf } from "../../../core/error.ts";
import type { Environment } from "../../../settings/settings.ts";
import { clip } from "../../../core/text.ts";
import { runtimeEntry } from "./runtime-folder.ts";
import type { Llama, LlamaModel, Runtime } from "./runtime.ts";
import { usableCores } from "./threads.ts";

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
