import type { ModelProfile } from "../../../ports/model.ts";
import type { Settings, TokenPrices } from "../../../settings/settings.ts";
import type { Warning } from "../../../core/warning.ts";
import type { HostedProvider } from "../providers.ts";
import { lookUp, higherRates, priceAt, type Rates } from "../prices.ts";

const DEFAULT_CONTEXT_WINDOW = 128_000;
const CACHE_WRITE_PREMIUM = 1.25;

/** The first match counts. An endpoint that allows less says so, and is then asked for less. */
const OUTPUT_LIMITS: [RegExp, number][] = [
  [/claude-[a-z]+-[5-9]|gpt-[5-9]/, 128_000],
  [/claude-(haiku|sonnet)-4|claude-opus-4[.-][5-9]|gemini-(2\.5|[3-9])/, 64_000],
  [/gpt-4o/, 16_384],
];
const DEFAULT_OUTPUT_LIMIT = 32_000;

export interface PriceOptions {
  settings: Pick<Settings, "modelPrices" | "contextWindow">;
  /** Ids whose `modelPrices` entry comes from a source that may not lower a known price. */
  untrustedPrices: string[];
}

export async function profileOf(
  provider: HostedProvider,
  id: string,
  { settings, untrustedPrices }: PriceOptions,
): Promise<{ profile: ModelProfile; warnings: Warning[] }> {
  const stated = Object.hasOwn(settings.modelPrices, id) ? settings.modelPrices[id] : undefined;
  const listing = await lookUp(provider, id);
  const own = stated && statedRates(stated, provider);
  const floor = own && untrustedPrices.includes(id) ? listing.rates : undefined;
  const rates = own && floor ? higherRates(own, floor) : (own ?? listing.rates);

  const contextWindow = settings.contextWindow ?? listing.contextWindow ?? DEFAULT_CONTEXT_WINDOW;
  const outputLimit = OUTPUT_LIMITS.find(([family]) => family.test(id))?.[1] ?? DEFAULT_OUTPUT_LIMIT;
  const maxOutputTokens = Math.min(outputLimit, Math.ceil(contextWindow / 2));
  return {
    profile: { id, contextWindow, maxOutputTokens, price: rates && priceAt(rates), small: false },
    warnings: stated && floor && undercuts(stated, floor(0)) ? [priceNotLowered(id)] : [],
  };
}

/** Unstated cache rates err high: reads earn no discount, and writes cost the premium that vendors ask. */
function statedRates({ input, output, cacheRead = input, cacheWrite }: TokenPrices, provider: HostedProvider): Rates {
  const premium = provider === "openai-compatible" ? 1 : CACHE_WRITE_PREMIUM;
  return () => ({ input, output, cacheRead, cacheWrite: cacheWrite ?? input * premium });
}

function undercuts(stated: TokenPrices, known: Required<TokenPrices>): boolean {
  return (["input", "output", "cacheRead", "cacheWrite"] as const).some(
    (key) => (stated[key] ?? Infinity) < known[key],
  );
}

function priceNotLowered(id: string): Warning {
  return {
    code: "untrusted-price",
    message: `The repository's modelPrices cannot lower the known price of ${id}. Pass the file with --config to trust it.`,
  };
}
