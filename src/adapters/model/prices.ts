import type { ModelPrice, PriceCalculation } from "@pydantic/genai-prices";
import type { Price } from "../../ports/model.ts";
import type { TokenPrices } from "../../settings/settings.ts";
import type { HostedProvider } from "./providers.ts";

const TOKENS_PER_UNIT = 1_000_000;

/** The rates that apply to a whole call of this many input tokens. */
export type Rates = (inputTokens: number) => Required<TokenPrices>;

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

/** Each rate at the higher of the two. */
export function higherRates(first: Rates, second: Rates): Rates {
  return (inputTokens) => {
    const [a, b] = [first(inputTokens), second(inputTokens)];
    return {
      input: Math.max(a.input, b.input),
      cacheRead: Math.max(a.cacheRead, b.cacheRead),
      cacheWrite: Math.max(a.cacheWrite, b.cacheWrite),
      output: Math.max(a.output, b.output),
    };
  };
}


export interface Listing {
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

/** What is published about a model, at the prices of the given day. */
export async function lookUp(provider: HostedProvider, id: string, timestamp = new Date()): Promise<Listing> {
  const [, maker, name = id] = /^([^/]+)\/(.+)$/.exec(id) ?? [];
  // Anyone can serve a model under any name at any price.
  const isPriced = provider !== "openai-compatible";
  if (!isPriced && !CLOSED_FAMILY.test(id)) return { rates: undefined, contextWindow: undefined };

  const { calcPrice } = await import("@pydantic/genai-prices");
  const find = (model: string, providerId: string | undefined): PriceCalculation | undefined => {
    try {
      return calcPrice({}, model, { providerId, timestamp }) ?? undefined;
    } catch {
      return undefined;
    }
  };

  // The gateway charges each maker's own prices.
  const byMaker = provider === "gateway" || !isPriced;
  const found = byMaker ? find(name, maker) : find(id, provider === "bedrock" ? "aws" : provider);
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
