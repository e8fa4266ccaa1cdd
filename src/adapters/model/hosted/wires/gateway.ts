import { createGateway, type GatewayProvider } from "@ai-sdk/gateway";
import { mergeBody } from "../../custom.ts";
import { claudeOptions, geminiThinking, openaiOptions, type Access, type Wire } from "../request.ts";

/** The gateway hands each maker's options on to that maker. */
export function gatewayWire({ baseURL, key, extraBody }: Access): Wire {
  const provider = (fetch: typeof globalThis.fetch): GatewayProvider => createGateway({ baseURL, apiKey: key, fetch });
  return {
    setUp: (call, dialect) => ({
      model: (fetch) => provider(fetch).languageModel(call.model),
      ...(call.model.startsWith("openai/") && openaiOptions(call, dialect)),
      ...(call.model.startsWith("anthropic/") && claudeOptions(dialect)),
      ...(call.model.startsWith("google/") && { options: { google: geminiThinking(dialect) } }),
      reshape: (body) => mergeBody(body, extraBody),
    }),
    embedding: (model, fetch) => provider(fetch).embeddingModel(model),
  };
}
