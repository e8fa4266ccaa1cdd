import { DEFAULT_WINDOW_TOKENS } from "../../../core/tokens.ts";
import type { ModelProfiles, ModelProfile, Price } from "../../../ports/model.ts";
import type { Settings } from "../../../settings/settings.ts";
import { localProfile } from "../local.ts";
import { priceAt, statedRates } from "../prices.ts";

const DEFAULT_MODEL = "qwen2.5-coder:7b";
const LOCAL_WINDOW = 16_384;

/** Ollama forwards models tagged so to its own servers. */
const CLOUD_TAG = /:(.+-)?cloud$/i;

/** What only the server knows of a model. */
export interface ModelFacts {
  /** Ollama lowers `num_ctx` to this without a word. */
  trainedWindow?: number;
  /** Set for a cloud model, which can be copied to any name. */
  remoteHost?: string;
}

export function ollamaProfiles(settings: Settings, facts = new Map<string, ModelFacts>()): ModelProfiles {
  const { models } = settings;
  const profile = (id = models.review ?? DEFAULT_MODEL): ModelProfile => {
    const { trainedWindow = Infinity, remoteHost } = facts.get(id) ?? {};
    const inCloud = CLOUD_TAG.test(id) || Boolean(remoteHost);
    const wanted = settings.contextWindow ?? (inCloud ? DEFAULT_WINDOW_TOKENS : LOCAL_WINDOW);
    const local = localProfile(id, Math.min(wanted, trainedWindow));
    return inCloud ? { ...local, small: false, price: statedPrice(id, settings) } : local;
  };
  return {
    provider: "ollama",
    review: profile(),
    verify: profile(models.verify),
    triage: profile(models.triage),
    deep: profile(models.deep),
    embed: models.embed === undefined ? undefined : profile(models.embed),
  };
}

function statedPrice(id: string, { modelPrices }: Settings): Price | undefined {
  const stated = Object.hasOwn(modelPrices, id) ? modelPrices[id] : undefined;
  return stated && priceAt(statedRates(stated));
}
