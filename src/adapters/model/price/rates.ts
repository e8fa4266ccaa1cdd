import type { Price } from "../../../ports/model.ts";
import type { TokenPrices } from "../../../settings/settings.ts";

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
