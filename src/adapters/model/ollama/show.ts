import * as z from "zod";
import type { Post } from "./client.ts";
import type { ModelFacts } from "./profiles.ts";

const SHOW_TIMEOUT_MS = 10_000;

const Shown = z.object({
  remote_host: z.string().optional(),
  model_info: z.record(z.string(), z.unknown()).nullish(),
});

/** What the server knows of a model; nothing if it does not say, since the first call then reports why. */
export async function showModel(post: Post, model: string, signal: AbortSignal | undefined): Promise<ModelFacts> {
  const timeout = AbortSignal.timeout(SHOW_TIMEOUT_MS);
  try {
    for await (const value of post("show", { model }, signal ? AbortSignal.any([signal, timeout]) : timeout)) {
      const { remote_host, model_info } = Shown.parse(value);
      const window = model_info?.[`${String(model_info["general.architecture"])}.context_length`];
      return { trainedWindow: typeof window === "number" && window > 0 ? window : undefined, remoteHost: remote_host };
    }
    return {};
  } catch {
    return {};
  }
}
