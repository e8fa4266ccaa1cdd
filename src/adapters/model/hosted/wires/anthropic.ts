import { createAnthropic } from "@ai-sdk/anthropic";
import type { Access, Wire } from "../request.ts";

export function anthropicWire({ baseURL, key }: Access): Wire {
  return {
    setUp: ({ model }) => ({
      model: (fetch) => createAnthropic({ baseURL, apiKey: key, fetch }).languageModel(model),
      // For an id that it does not know the SDK would force a tool call, which the newer models refuse.
      options: { anthropic: { structuredOutputMode: "outputFormat" } },
      cacheMark: { anthropic: { cacheControl: { type: "ephemeral" } } },
    }),
  };
}
