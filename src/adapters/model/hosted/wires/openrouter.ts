import { isObject, type JsonObject } from "../../../../core/json.ts";
import type { Access, Wire } from "../request.ts";
import { nameOutputLimit } from "./chat-limit.ts";
import { compatibleWire } from "./compatible.ts";

export function openrouterWire(access: Access): Wire {
  const compatible = compatibleWire(access);
  return {
    ...compatible,
    setUp: (call, dialect) => ({
      ...compatible.setUp(call, dialect),
      cacheMark: { openaiCompatible: { cache_control: { type: "ephemeral" } } },
      reshape: (body) => ({
        ...nameOutputLimit(body, "max_tokens", dialect),
        messages: Array.isArray(body.messages) ? body.messages.filter(isObject).map(markOnBlock) : body.messages,
        // Otherwise the schema is dropped, and the middle of a long prompt cut out, without a word.
        provider: { require_parameters: true },
        plugins: [{ id: "context-compression", enabled: false }],
      }),
    }),
  };
}

/** The SDK marks the system message itself, but OpenRouter reads marks on blocks. */
function markOnBlock({ cache_control: mark, ...message }: JsonObject): JsonObject {
  return mark ? { ...message, content: [{ type: "text", text: message.content, cache_control: mark }] } : message;
}
