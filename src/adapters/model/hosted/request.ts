import type { LanguageModelV3CallOptions } from "@ai-sdk/provider";
import { userMessage, type Call } from "../endpoint.ts";
import type { Dialect } from "./dialect.ts";
import type { Setup } from "./wire.ts";

/** No temperature is set: several models refuse any. */
export function toSdkRequest(call: Call, dialect: Dialect, setup: Setup): LanguageModelV3CallOptions {
  const { name, jsonSchema } = call.format;
  const mark = dialect.cacheMarks ? setup.cacheMark : undefined;
  const system = dialect.schema
    ? call.system
    : `${call.system}\n\nAnswer with one JSON object that follows this schema:\n${JSON.stringify(jsonSchema)}`;

  // Without a mark between them the texts go as one, since the simplest servers take no list of parts.
  const marked = [call.shared, call.prefix].flatMap((text) => (text ? [{ text, providerOptions: mark }] : []));
  const texts = mark ? [...marked, { text: call.user }] : [{ text: userMessage(call) }];

  return {
    prompt: [
      { role: "system", content: system, providerOptions: mark },
      { role: "user", content: texts.map((part) => ({ type: "text", ...part })) },
    ],
    maxOutputTokens: call.maxOutputTokens,
    responseFormat: dialect.schema && !setup.sendsOwnSchema ? { type: "json", name, schema: jsonSchema } : undefined,
    providerOptions: setup.options,
    abortSignal: call.signal,
  };
}
