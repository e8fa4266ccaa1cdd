import type { EmbeddingModelV3, LanguageModelV3, SharedV3ProviderOptions, LanguageModelV3CallOptions } from "@ai-sdk/provider";
import type { Environment } from "../../../settings/settings.ts";
import { userMessage, type Call } from "../endpoint.ts";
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

const MIN_OUTPUT_LIMIT = 256;
const REJECTION_STATUSES = new Set([400, 404, 415, 422, 501]);

/** What a model's endpoint has turned out to accept. Every field changes one way only, so adapting comes to an end. */
export interface Dialect {
  /** False: the schema goes into the prompt instead. */
  schema: boolean;
  cacheMarks: boolean;
  store: boolean;
  /** Use the other of `max_tokens` and `max_completion_tokens`. */
  otherLimitName: boolean;
  outputLimit: number;
  /** OpenAI serves some models on its Responses route alone. */
  responsesRoute: boolean;
}

export const FULL_DIALECT: Readonly<Dialect> = {
  schema: true,
  cacheMarks: true,
  store: true,
  otherLimitName: false,
  outputLimit: Infinity,
  responsesRoute: false,
};

const SCHEMA_PARAMETER =
  /response_?format|json[_ ]?schema|response_?(schema|mime_?type)|output_?config|text\.?format|structured output|json mode|invalid schema|grammar|requested parameters/i;
const CACHE_PARAMETER = /cache_?(control|point)|prompt[_ ]cach/i;
const LIMIT_PARAMETER = /max_?(completion_|output_?|new_)?tokens|maximum tokens/i;
const TOO_HIGH = /too (large|high|big)|at most|less than|exceed|maximum|range|between|<=|>/i;

/** The change that a rejection calls for, if it names something that was sent and can be done without. */
export function adapt(
  sent: Dialect & { maxOutputTokens: number },
  status: number,
  complaint: string,
): Partial<Dialect> | undefined {
  if (!REJECTION_STATUSES.has(status)) return undefined;
  if (!sent.responsesRoute && /supported in v1\/responses/.test(complaint)) return { responsesRoute: true };
  if (sent.cacheMarks && CACHE_PARAMETER.test(complaint)) return { cacheMarks: false };
  if (LIMIT_PARAMETER.test(complaint)) {
    const outputLimit = TOO_HIGH.test(complaint) ? limitNamed(complaint, sent.maxOutputTokens) : undefined;
    if (outputLimit !== undefined) return { outputLimit };
    if (!sent.otherLimitName && /max_(completion_)?tokens/.test(complaint)) return { otherLimitName: true };
  }
  if (sent.schema && SCHEMA_PARAMETER.test(complaint)) return { schema: false };
  return sent.store && /\bstore\b/.test(complaint) ? { store: false } : undefined;
}

function limitNamed(complaint: string, sentTokens: number): number | undefined {
  const numbers = (complaint.replace(/(?<=\d),(?=\d{3}\b)/g, "").match(/(?<![\w.-])\d+\b/g) ?? []).map(Number);
  const limit = Math.max(...numbers.filter((number) => number < sentTokens));
  if (limit < MIN_OUTPUT_LIMIT) return undefined;
  return /exclusive/.test(complaint) ? limit - 1 : limit;
}
