import { createAnthropic } from "@ai-sdk/anthropic";
import { mergeBody } from "../../custom.ts";
import { claudeOptions, type Access, type Wire } from "../request.ts";

export function anthropicWire({ baseURL, key, variable, extraBody }: Access): Wire {
  const credential = variable === "ANTHROPIC_AUTH_TOKEN" ? { authToken: key } : { apiKey: key };
  return {
    setUp: ({ model }, dialect) => ({
      model: (fetch) => createAnthropic({ baseURL, ...credential, fetch }).languageModel(model),
      // For an id that it does not know the SDK would force a tool call, which the newer models refuse.
      ...claudeOptions(dialect, { structuredOutputMode: "outputFormat" }),
      reshape: (body) => mergeBody(body, extraBody),
    }),
  };
}
