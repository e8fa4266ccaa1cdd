import { createAzure, type AzureOpenAIProvider } from "@ai-sdk/azure";
import type { Access, Wire } from "../request.ts";
import { setUpOpenai } from "./openai-style.ts";

export function azureWire({ baseURL, key }: Access): Wire {
  const provider = (fetch: typeof globalThis.fetch): AzureOpenAIProvider =>
    createAzure({ baseURL, apiKey: key, fetch });
  return {
    setUp: (call, dialect) => setUpOpenai(call, dialect, provider),
    embedding: (model, fetch) => provider(fetch).embeddingModel(model),
  };
}
