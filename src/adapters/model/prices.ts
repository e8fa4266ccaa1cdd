import type { ModelPrice, PriceCalculation } from "@pydantic/genai-prices";
import type { Price } from "../../ports/model.ts";
import type { TokenPrices } from "../../settings/settings.ts";

const TOKENS_PER_UNIT = 1_000_000;

/** The rates that apply to a whole call of this many input tokens. */
type Rates = (inputTokens: number) => Required<TokenPrices>;

export function priceAt(ratesFor: Rates): Price {
  return {
    costUsd({ inputTokens, cacheReadTokens = 0, cacheWriteTokens = 0, outputTokens }) {
      const { input, cacheRead, cacheWrite, output } = ratesFor(inputTokens);
      const plainTokens = Math.max(0, inputTokens - cacheReadTokens - cacheWriteTokens);
      const cacheCost = cacheReadTokens * cacheRead + cacheWriteTokens * cacheWrite;
      return (plainTokens * input + cacheCost + outputTokens * output) / TOKENS_PER_UNIT;
    },
    worstCaseUsd(inputBytes, maxOutputTokens) {
      const { input, cacheRead, cacheWrite, output } = ratesFor(inputBytes);
      return (inputBytes * Math.max(input, cacheRead, cacheWrite) + maxOutputTokens * output) / TOKENS_PER_UNIT;
    },
  };
}

export const RATE_NAMES = ["input", "output", "cacheRead", "cacheWrite"] as const;

export function mapRates(rates: Rates, change: (rate: number, name: keyof TokenPrices) => number): Rates {
  return (inputTokens) => {
    const changed = { ...rates(inputTokens) };
    for (const name of RATE_NAMES) changed[name] = change(changed[name], name);
    return changed;
  };
}

/** Unstated cache rates err high: reads earn no discount, and writes cost the premium. */
export function statedRates({ input, output, cacheRead = input, cacheWrite }: TokenPrices, writePremium = 1): Rates {
  return () => ({ input, output, cacheRead, cacheWrite: cacheWrite ?? input * writePremium });
}

interface Listing {
  rates: Rates | undefined;
  contextWindow: number | undefined;
}

/** Families that only their makers serve, so that the name settles the window on any endpoint. */
const CLOSED_FAMILY = /^(?:[\w-]+\/)?(?:claude-|gemini-|gpt-\d|o\d(?:-|$)|grok-)/;

const longContext = (base: number, factor: number): ModelPrice[string] => ({
  base,
  tiers: [{ start: 272_000, price: base * factor }],
});

/** Models that the price package lacks, in its notation. */
const GAPS = new Map<string, { prices: ModelPrice; contextWindow: number }>([
  [
    "gpt-6.1-terra",
    {
      prices: {
        input_mtok: longContext(1, 2),
        cache_write_mtok: longContext(1.25, 2),
        cache_read_mtok: longContext(0.05, 2),
        output_mtok: longContext(5, 1.5),
      },
      contextWindow: 922_000,
    },
  ],
]);

/** New models that the price package lacks, and that cost what the model before them did, on every provider. */
function pricedAs(id: string): string {
  return id.replace(/(?<=claude-sonnet-5[.-])6(?!\d)/, "5");
}

/** What is published about a model, at the prices of the given day. */
export async function lookUp(catalogue: string | undefined, id: string, timestamp = new Date()): Promise<Listing> {
  const [, maker, name = id] = /^([^/]+)\/(.+)$/.exec(id) ?? [];
  // Anyone can serve a model under any name at any price.
  const isPriced = catalogue !== undefined;
  if (!isPriced && !CLOSED_FAMILY.test(id)) return { rates: undefined, contextWindow: undefined };

  const { calcPrice } = await import("@pydantic/genai-prices");
  const find = (model: string, providerId: string | undefined): PriceCalculation | undefined => {
    try {
      return calcPrice({}, pricedAs(model), { providerId, timestamp }) ?? undefined;
    } catch {
      return undefined;
    }
  };

  const found = catalogue === "maker" || !isPriced ? find(name, maker) : find(id, catalogue);
  const gap = GAPS.get(name);
  const prices = found?.model_price ?? gap?.prices;
  return {
    rates: isPriced && prices?.input_mtok !== undefined ? ratesOf(prices) : undefined,
    contextWindow: found?.model.context_window ?? gap?.contextWindow,
  };
}

function ratesOf(prices: ModelPrice): Rates {
  return (inputTokens) => {
    const rate = (key: string): number | undefined => {
      const price = prices[key];
      if (typeof price !== "object") return price;
      return price.tiers.findLast(({ start }) => inputTokens > start)?.price ?? price.base;
    };
    const input = rate("input_mtok") ?? 0;
    const cacheRead = rate("cache_read_mtok") ?? input;
    return { input, cacheRead, cacheWrite: rate("cache_write_mtok") ?? input, output: rate("output_mtok") ?? 0 };
  };
}
