import { createOpenAICompatible, type OpenAICompatibleProvider } from "@ai-sdk/openai-compatible";
import type { Access, Wire } from "../request.ts";
import { nameOutputLimit } from "./chat-limit.ts";

/** Sends nothing that is not needed, since every server knows another subset. They reuse a prefix unasked. */
export function compatibleWire({ baseURL, key }: Access): Wire {
  const provider = (fetch: typeof globalThis.fetch): OpenAICompatibleProvider =>
    createOpenAICompatible({ name: "compatible", baseURL, apiKey: key, fetch, supportsStructuredOutputs: true });
  return {
    setUp: ({ model }, dialect) => ({
      model: (fetch) => provider(fetch).chatModel(model),
      reshape: (body) => nameOutputLimit(body, "max_tokens", dialect),
    }),
    embedding: (model, fetch) => provider(fetch).embeddingModel(model),
  };
}
