import { createAmazonBedrock, type AmazonBedrockProviderSettings } from "@ai-sdk/amazon-bedrock";
import type { JSONObject } from "@ai-sdk/provider";
import { ReticleError } from "../../../../core/error.ts";
import { mergeBody, readSecret } from "../../custom.ts";
import { awsRegion, claudeEffort, type Access, type Wire } from "../request.ts";

/** Other families refuse a request that holds a cache point. */
const TAKES_CACHE_POINTS = /anthropic|nova|^arn:/;

export function bedrockWire(access: Access): Wire {
  const settings = { baseURL: access.baseURL, ...credentialsOf(access) };
  return {
    setUp({ model, format }, dialect) {
      const jsonSchema = { name: format.name, schema: JSON.stringify(format.jsonSchema) };
      const outputConfig = { textFormat: { type: "json_schema", structure: { jsonSchema } } };
      const own = {
        ...(dialect.schema && { outputConfig }),
        ...(dialect.effort && { reasoningConfig: { maxReasoningEffort: claudeEffort(dialect) } }),
      };
      return {
        model: (fetch) => createAmazonBedrock({ ...settings, fetch }).languageModel(model),
        // The SDK would force a tool call, which the newer models refuse. It passes unknown fields on as they are.
        sendsOwnSchema: true,
        // The body is signed, so it cannot be reshaped.
        options: { bedrock: mergeBody(own, access.extraBody) as JSONObject },
        cacheMark: TAKES_CACHE_POINTS.test(model) ? { bedrock: { cachePoint: { type: "default" } } } : undefined,
      };
    },
    embedding: (model, fetch) => createAmazonBedrock({ ...settings, fetch }).embeddingModel(model),
    maxTextsPerEmbedding: 1,
    secrets: [settings.secretAccessKey ?? "", settings.sessionToken ?? ""],
  };
}

/** Every field that the SDK reads is given, so that it never turns to the process's own environment. */
function credentialsOf({ key, variable, env }: Access): AmazonBedrockProviderSettings {
  if (variable === "AWS_BEARER_TOKEN_BEDROCK") return { apiKey: key };
  const secretAccessKey = readSecret(env, "AWS_SECRET_ACCESS_KEY");
  if (secretAccessKey === undefined) {
    throw new ReticleError(
      "credentials",
      "AWS_ACCESS_KEY_ID is set without its secret. Set AWS_SECRET_ACCESS_KEY too.",
    );
  }
  const sessionToken = readSecret(env, "AWS_SESSION_TOKEN");
  return { apiKey: "", region: awsRegion(env), accessKeyId: key, secretAccessKey, sessionToken };
}
