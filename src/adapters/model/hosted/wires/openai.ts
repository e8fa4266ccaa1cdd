import { createAzure } from "@ai-sdk/azure";
import { createOpenAI, type OpenAIProvider } from "@ai-sdk/openai";
import type { JsonObject } from "../../../../core/json.ts";
import { mergeBody } from "../../custom.ts";
import { chatBody, openaiOptions, type Access, type Wire } from "../request.ts";

type Routes = Pick<OpenAIProvider, "chat" | "responses" | "embeddingModel">;

export function openaiWire({ baseURL, key, extraBody }: Access): Wire {
  return wireOf((fetch) => createOpenAI({ baseURL, apiKey: key, fetch }), extraBody);
}

export function azureWire({ baseURL, key, extraBody }: Access): Wire {
  return wireOf((fetch) => createAzure({ baseURL, apiKey: key, fetch }), extraBody);
}

/** Chat Completions comes first, because every proxy in front of OpenAI speaks it. */
function wireOf(routes: (fetch: typeof globalThis.fetch) => Routes, extraBody: JsonObject): Wire {
  return {
    setUp: (call, dialect) => ({
      ...openaiOptions(call, dialect),
      model: (fetch) => routes(fetch)[dialect.responsesRoute ? "responses" : "chat"](call.model),
      reshape: (body) =>
        mergeBody(dialect.responsesRoute ? body : chatBody(body, "max_completion_tokens", dialect), extraBody),
    }),
    embedding: (model, fetch) => routes(fetch).embeddingModel(model),
  };
}
