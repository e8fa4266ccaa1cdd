import type { EmbeddingModelV3, LanguageModelV3, SharedV3ProviderOptions } from "@ai-sdk/provider";
import type { Environment } from "../../../settings/settings.ts";
import type { Call } from "../endpoint.ts";
import type { Dialect } from "./dialect.ts";
import type { JsonObject } from "../../../core/json.ts";

export interface Access {
  /** Without a trailing slash or a query. */
  baseURL: string;
  /** Empty only where the provider needs none. */
  key: string;
  /** The variable that the key came from. */
  variable: string | undefined;
  env: Environment;
}

/** How one call is put to the SDK. */
export interface Setup {
  model(fetch: typeof globalThis.fetch): LanguageModelV3;
  options?: SharedV3ProviderOptions;
  /** Put on the parts of the prompt that calls share. */
  cacheMark?: SharedV3ProviderOptions;
  /** The schema is in `options` or added by `reshape`, so the SDK is not given it. */
  sendsOwnSchema?: boolean;
  /** Changes to the request's body that the SDK has no option for. */
  reshape?: (body: JsonObject) => JsonObject;
}

/** What differs between hosted providers. */
export interface Wire {
  setUp(call: Call, dialect: Dialect): Setup;
  /** Absent where the provider has no embedding models. */
  embedding?(model: string, fetch: typeof globalThis.fetch): EmbeddingModelV3;
  maxTextsPerEmbedding?: number;
  /** Secrets besides the key, to be kept out of messages. */
  secrets?: string[];
}
