import { createOpenAI, type OpenAIProvider } from "@ai-sdk/openai";
import type { Access, Wire } from "../request.ts";
import { setUpOpenai } from "./openai-style.ts";

export function openaiWire({ baseURL, key }: Access): Wire {
  const provider = (fetch: typeof globalThis.fetch): OpenAIProvider => createOpenAI({ baseURL, apiKey: key, fetch });
  return {
    setUp: (call, dialect) => setUpOpenai(call, dialect, provider),
    embedding: (model, fetch) => provider(fetch).embeddingModel(model),
  };
}
