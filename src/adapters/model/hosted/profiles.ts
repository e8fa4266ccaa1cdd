import { ReticleError } from "../../../core/error.ts";
import { DEFAULT_WINDOW_TOKENS } from "../../../core/tokens.ts";
import type { Warning } from "../../../core/warning.ts";
import type { ModelProfile, ModelProfiles } from "../../../ports/model.ts";
import type { ProfileOptions } from "../endpoint.ts";
import { lookUp, mapRates, priceAt, RATE_NAMES, statedRates } from "../prices.ts";
import type { HostedProvider } from "./request.ts";

const CACHE_WRITE_PREMIUM = 1.25;
/** A service tier's share of the listed price. Any other tier has no known price. */
const TIER_FACTORS = new Map<unknown, number>([
  [undefined, 1],
  ["auto", 1],
  ["default", 1],
  ["standard", 1],
  ["flex", 0.5],
]);

/** The first match counts. An endpoint that allows less says so, and is then asked for less. */
const OUTPUT_LIMITS: [RegExp, number][] = [
  [/claude-[a-z]+-[5-9]|gpt-[5-9]/, 128_000],
  [/claude-(haiku|sonnet)-4|claude-opus-4[.-][5-9]|gemini-(2\.5|[3-9])/, 64_000],
  [/gpt-4o/, 16_384],
];
const DEFAULT_OUTPUT_LIMIT = 32_000;

export async function hostedProfiles(
  provider: HostedProvider,
  options: ProfileOptions,
): Promise<{ profiles: ModelProfiles; warnings: Warning[] }> {
  const { models } = options.settings;
  const { name, defaults = {} } = provider;
  const review = models.review ?? defaults.review;
  if (review === undefined) {
    const message = `The ${name} provider has no default model. Name a model or deployment that the endpoint serves with --model or models.review.`;
    throw new ReticleError("settings", message);
  }

  const undercut = new Set<string>();
  const profile = (id = review): Promise<ModelProfile> => profileOf(provider, id, options, undercut);
  const profiles: ModelProfiles = {
    provider: name,
    review: await profile(),
    verify: await profile(models.verify ?? defaults.verify),
    triage: await profile(models.triage ?? defaults.triage),
    deep: await profile(models.deep ?? defaults.deep),
    embed:
      models.embed === undefined
        ? undefined
        : await profileOf({ ...provider, tierField: undefined }, models.embed, options, undercut),
  };
  const warnings = [...undercut].map((id) => ({
    code: "untrusted-price",
    message: `The repository's modelPrices cannot lower the known price of ${id}. Pass the file with --config to trust it.`,
  }));
  return { profiles, warnings };
}

/** Adds the id to `undercut` if a source that may not lower its price tried to. */
async function profileOf(
  { catalogue, tierField }: HostedProvider,
  id: string,
  { settings, untrustedPrices }: ProfileOptions,
  undercut: Set<string>,
): Promise<ModelProfile> {
  const listing = await lookUp(catalogue, id);
  const factor = TIER_FACTORS.get(tierField && settings.extraBody[tierField]);
  const listed = listing.rates && factor ? mapRates(listing.rates, (rate) => rate * factor) : undefined;
  const stated = Object.hasOwn(settings.modelPrices, id) ? settings.modelPrices[id] : undefined;
  let rates = stated ? statedRates(stated, catalogue ? CACHE_WRITE_PREMIUM : 1) : listed;
  if (stated && rates && listed && untrustedPrices.includes(id)) {
    if (RATE_NAMES.some((rate) => (stated[rate] ?? Infinity) < listed(0)[rate])) undercut.add(id);
    const own = rates(0);
    rates = mapRates(listed, (rate, rateName) => Math.max(rate, own[rateName]));
  }

  const contextWindow = settings.contextWindow ?? listing.contextWindow ?? DEFAULT_WINDOW_TOKENS;
  const outputLimit = OUTPUT_LIMITS.find(([family]) => family.test(id))?.[1] ?? DEFAULT_OUTPUT_LIMIT;
  const maxOutputTokens = Math.min(outputLimit, Math.ceil(contextWindow / 2));
  return { id, contextWindow, maxOutputTokens, price: rates && priceAt(rates), small: false };
}
