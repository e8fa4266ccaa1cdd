import { createGoogleGenerativeAI, type GoogleGenerativeAIProvider } from "@ai-sdk/google";
import { mergeBody } from "../../custom.ts";
import { geminiThinking, type Access, type Wire } from "../request.ts";

/** Gemini caches a repeated prefix unasked. */
export function googleWire({ baseURL, key, extraBody }: Access): Wire {
  const provider = (fetch: typeof globalThis.fetch): GoogleGenerativeAIProvider =>
    createGoogleGenerativeAI({ baseURL, apiKey: key, fetch });
  return {
    setUp({ model, format }, dialect) {
      // The SDK would translate the schema into Gemini's older, narrower notation.
      const schema = dialect.schema && { responseMimeType: "application/json", responseJsonSchema: format.jsonSchema };
      const own = {
        generationConfig: { ...schema, ...geminiThinking(dialect) },
        ...(dialect.store && { store: false }),
      };
      return {
        model: (fetch) => provider(fetch).languageModel(model),
        sendsOwnSchema: true,
        reshape: (body) => mergeBody(mergeBody(body, own), extraBody),
      };
    },
    embedding: (model, fetch) => provider(fetch).embeddingModel(model),
  };
}
