import { createGateway, type GatewayProvider } from "@ai-sdk/gateway";
import type { Access, Wire } from "../request.ts";
import { openaiOptions } from "./openai-style.ts";

/** The gateway hands each maker's options on to that maker. */
export function gatewayWire({ baseURL, key }: Access): Wire {
  const provider = (fetch: typeof globalThis.fetch): GatewayProvider => createGateway({ baseURL, apiKey: key, fetch });
  return {
    setUp: (call, dialect) => ({
      model: (fetch) => provider(fetch).languageModel(call.model),
      ...(call.model.startsWith("openai/") && openaiOptions(call, dialect)),
      ...(call.model.startsWith("anthropic/") && { cacheMark: { anthropic: { cacheControl: { type: "ephemeral" } } } }),
    }),
    embedding: (model, fetch) => provider(fetch).embeddingModel(model),
  };
}
