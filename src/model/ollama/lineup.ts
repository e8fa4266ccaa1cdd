import type { Lineup, ModelProfile, Price } from "../../core/model.ts";
import type { Settings } from "../../core/settings.ts";
import { FREE, localProfile } from "../local/profile.ts";

const DEFAULT_MODEL = "qwen2.5-coder:7b";
const LOCAL_WINDOW = 16_384;
const CLOUD_WINDOW = 128_000;
const CLOUD_OUTPUT_TOKENS = 16_000;

/** Ollama forwards models tagged so to its own servers. */
function isCloudModel(id: string): boolean {
  return /:(.+-)?cloud$/i.test(id);
}

export function ollamaLineup({ models, contextWindow }: Settings): Lineup {
  const profile = (id = models.review ?? DEFAULT_MODEL): ModelProfile =>
    isCloudModel(id)
      ? cloudProfile(id, contextWindow ?? CLOUD_WINDOW)
      : localProfile(id, contextWindow ?? LOCAL_WINDOW);
  return {
    provider: "ollama",
    review: profile(),
    verify: profile(models.verify),
    triage: profile(models.triage),
    deep: profile(models.deep),
    embed: models.embed === undefined ? undefined : { id: models.embed, price: priceOf(models.embed) },
  };
}

export function cloudProfile(id: string, contextWindow: number): ModelProfile {
  const maxOutputTokens = Math.min(CLOUD_OUTPUT_TOKENS, Math.floor(contextWindow / 4));
  return { id, contextWindow, maxOutputTokens, price: undefined, small: false };
}

function priceOf(id: string): Price | undefined {
  return isCloudModel(id) ? undefined : FREE;
}
