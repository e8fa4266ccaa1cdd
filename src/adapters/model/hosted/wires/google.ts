import { createGoogleGenerativeAI, type GoogleGenerativeAIProvider } from "@ai-sdk/google";
import { isObject } from "../../../../core/json.ts";
import type { Access, Wire } from "../request.ts";

/** Gemini caches a repeated prefix unasked. */
export function googleWire({ baseURL, key }: Access): Wire {
  const provider = (fetch: typeof globalThis.fetch): GoogleGenerativeAIProvider =>
    createGoogleGenerativeAI({ baseURL, apiKey: key, fetch });
  return {
    setUp({ model, format }, dialect) {
      // The SDK would translate the schema into Gemini's older, narrower notation.
      const schema = dialect.schema && { responseMimeType: "application/json", responseJsonSchema: format.jsonSchema };
      return {
        model: (fetch) => provider(fetch).languageModel(model),
        sendsOwnSchema: true,
        reshape: ({ generationConfig: config, ...body }) => ({
          ...body,
          generationConfig: { ...(isObject(config) && config), ...schema },
        }),
      };
    },
    embedding: (model, fetch) => provider(fetch).embeddingModel(model),
  };
}
