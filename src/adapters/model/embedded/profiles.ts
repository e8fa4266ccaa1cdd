import { existsSync } from "node:fs";
import type { ModelProfiles, ModelProfile } from "../../../ports/model.ts";
import type { Environment, Settings } from "../../../settings/settings.ts";
import { FREE, localProfile } from "../local.ts";
import { parseModelName } from "./reference.ts";
import { isRuntimeInstalled } from "./runtime.ts";

/**
 * Tried in order when `models.review` is not set. All are Apache-2.0 instruct models that answer without a thinking
 * phase. Each is smaller than the one before, so that consent to the first covers the rest; the sizes are rounded, and
 * let us ask before any request leaves the machine.
 */
export const DEFAULT_MODELS = [
  { id: "hf:unsloth/Qwen3-4B-Instruct-2507-GGUF:Q4_K_M", bytes: 2_500_000_000 },
  { id: "hf:Qwen/Qwen2.5-Coder-1.5B-Instruct-GGUF:Q4_K_M", bytes: 1_120_000_000 },
  { id: "hf:HuggingFaceTB/SmolLM2-1.7B-Instruct-GGUF:Q4_K_M", bytes: 1_060_000_000 },
] as const;

/** Each token of the window costs memory whether it is used or not, and a CPU takes minutes to read this many. */
const DEFAULT_WINDOW = 8192;

/** `onDisk`: a review could start now, with no download. */
export function embeddedProfiles(
  settings: Settings,
  env: Environment,
): Promise<{ profiles: ModelProfiles; onDisk: boolean }> {
  const isOnDisk = (id: string): boolean => {
    const file = parseModelName(id, env);
    return file !== undefined && existsSync(file.path);
  };
  const review = settings.models.review ?? (DEFAULT_MODELS.find(({ id }) => isOnDisk(id)) ?? DEFAULT_MODELS[0]).id;
  const profiles = profilesAround(review, settings);
  return Promise.resolve({ profiles, onDisk: isRuntimeInstalled(env) && modelIds(profiles).every(isOnDisk) });
}

/** Roles that the settings leave open fall back to `review`. */
export function profilesAround(review: string, { models, contextWindow, thorough }: Settings): ModelProfiles {
  const profile = (id = review): ModelProfile => localProfile(id, contextWindow ?? DEFAULT_WINDOW);
  return {
    provider: "embedded",
    review: profile(),
    verify: profile(models.verify),
    triage: profile(models.triage),
    // Nobody should download a model that this run will not use.
    deep: profile(thorough ? models.deep : undefined),
    embed: models.embed === undefined ? undefined : { id: models.embed, price: FREE },
  };
}

/** Each model once, the reviewer first. */
export function modelIds({ review, verify, triage, deep, embed }: ModelProfiles): string[] {
  return [...new Set([review, verify, triage, deep, ...(embed ? [embed] : [])].map(({ id }) => id))];
}
