import { createOpenAICompatible, type OpenAICompatibleProvider } from "@ai-sdk/openai-compatible";
import { isObject, type JsonObject } from "../../../../core/json.ts";
import { mergeBody } from "../../custom.ts";
import { chatBody, type Access, type Dialect, type Setup, type Wire } from "../request.ts";

/** Sends nothing that is not needed, since every server knows another subset. They reuse a prefix unasked. */
export function compatibleWire(access: Access): Wire {
  return wireOf(access, undefined, (_, { effort }) => ({ reasoning_effort: effort }));
}

export function openrouterWire(access: Access): Wire {
  return wireOf(access, { openaiCompatible: { cache_control: { type: "ephemeral" } } }, ({ messages }, { effort }) => ({
    messages: Array.isArray(messages) ? messages.filter(isObject).map(markOnBlock) : messages,
    reasoning: effort && { effort },
    // Otherwise the schema is dropped, and the middle of a long prompt cut out, without a word.
    provider: { require_parameters: true },
    plugins: [{ id: "context-compression", enabled: false }],
  }));
}

function wireOf(
  { baseURL, key, extraBody }: Access,
  cacheMark: Setup["cacheMark"],
  ownFields: (body: JsonObject, dialect: Dialect) => JsonObject,
): Wire {
  const provider = (fetch: typeof globalThis.fetch): OpenAICompatibleProvider =>
    createOpenAICompatible({ name: "compatible", baseURL, apiKey: key, fetch, supportsStructuredOutputs: true });
  return {
    setUp: ({ model }, dialect) => ({
      model: (fetch) => provider(fetch).chatModel(model),
      cacheMark,
      reshape: (body) =>
        mergeBody({ ...chatBody(body, "max_tokens", dialect), ...ownFields(body, dialect) }, extraBody),
    }),
    embedding: (model, fetch) => provider(fetch).embeddingModel(model),
  };
}

/** The SDK marks the system message itself, but OpenRouter reads marks on blocks. */
function markOnBlock({ cache_control: mark, ...message }: JsonObject): JsonObject {
  return mark ? { ...message, content: [{ type: "text", text: message.content, cache_control: mark }] } : message;
}
