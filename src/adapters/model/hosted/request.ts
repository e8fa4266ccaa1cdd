import type {
  EmbeddingModelV3,
  JSONObject,
  LanguageModelV3,
  LanguageModelV3CallOptions,
  SharedV3ProviderOptions,
} from "@ai-sdk/provider";
import { ReticleError } from "../../../core/error.ts";
import type { JsonObject } from "../../../core/json.ts";
import { shortHash } from "../../../core/text.ts";
import type { ModelProfiles } from "../../../ports/model.ts";
import type { Environment, ModelNames, Settings } from "../../../settings/settings.ts";
import { userMessage, type Call } from "../endpoint.ts";

export interface HostedProvider {
  name: ModelProfiles["provider"];
  keyVariables: [string, ...string[]];
  keyIsOptional?: true;
  /** Ids with a known price. */
  defaults?: ModelNames;
  address: {
    /** Where the vendor's own tools look for another address. */
    variable?: string;
    /** Added to an address that is only a host. */
    path?: string;
    /** The vendor's tools add the path to the variable's address, whatever it ends in. */
    alwaysAddsPath?: true;
    standard?: string | ((env: Environment) => string);
  };
  /** Those that the vendor's own tools take from the environment. */
  headers?(env: Environment): Record<string, string | undefined>;
  /** Its name in the price data, or `maker` if it charges each maker's prices. */
  catalogue?: string;
  /** The field of `extraBody` that chooses a service tier, such as Flex. */
  tierField?: string;
  /** Each reply says what it cost. */
  statesCost?: true;
  /** The server may shorten a prompt and say nothing. */
  mayCutPrompts?: "anywhere" | "at-other-addresses";
  wire(access: Access): Promise<Wire>;
}

export interface Access {
  /** Without a trailing slash or a query. */
  baseURL: string;
  /** Empty only where the provider needs none. */
  key: string;
  /** The variable that the key came from. */
  variable: string | undefined;
  env: Environment;
  extraBody: JsonObject;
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

/** How requests are put to one provider's SDK. */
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

/** From GPT-5.6 on a cache write costs extra, and the whole prompt is written unless the shared part is marked. */
const CHARGES_FOR_WRITES = /gpt-(5\.[6-9]|[6-9])/;

/** The options that OpenAI's models take, wherever they are served. */
export function openaiOptions({ model, system }: Call, dialect: Dialect): Pick<Setup, "options" | "cacheMark"> {
  const explicit = dialect.cacheMarks && CHARGES_FOR_WRITES.test(model);
  const openai = {
    reasoningEffort: dialect.effort,
    ...(dialect.store && { store: false }),
    ...(dialect.cacheMarks && { promptCacheKey: `reticle-${shortHash(system)}` }),
    ...(explicit && { promptCacheOptions: { mode: "explicit" } }),
  };
  return {
    options: { openai },
    cacheMark: explicit ? { openai: { promptCacheBreakpoint: { mode: "explicit" } } } : undefined,
  };
}

export function claudeOptions(dialect: Dialect, more?: JSONObject): Pick<Setup, "options" | "cacheMark"> {
  return {
    options: { anthropic: { ...more, effort: claudeEffort(dialect) } },
    cacheMark: { anthropic: { cacheControl: { type: "ephemeral" } } },
  };
}

/** Claude's scale starts at `low`. */
export function claudeEffort({ effort }: Dialect): Dialect["effort"] {
  return effort === "none" || effort === "minimal" ? "low" : effort;
}

/** Gemini's scale runs from `minimal` to `high`. */
export function geminiThinking({ effort }: Dialect): JSONObject {
  const level = effort === "none" ? "minimal" : effort === "xhigh" || effort === "max" ? "high" : effort;
  return level ? { thinkingConfig: { thinkingLevel: level } } : {};
}

/** Chat servers know the output limit by one of two names, and some refuse the other. */
export function chatBody(
  body: JsonObject,
  usual: "max_tokens" | "max_completion_tokens",
  dialect: Dialect,
): JsonObject {
  const { max_tokens: older, max_completion_tokens: newer, ...rest } = body;
  const other = usual === "max_tokens" ? "max_completion_tokens" : "max_tokens";
  return {
    ...rest,
    [dialect.otherLimitName ? other : usual]: older ?? newer,
    stream_options: dialect.stream && dialect.streamOptions ? { include_usage: true } : undefined,
  };
}

export function awsRegion(env: Environment): string {
  const region = env.AWS_REGION?.trim() || env.AWS_DEFAULT_REGION?.trim() || "";
  if (/^[a-z\d-]+$/i.test(region)) return region;
  throw new ReticleError("settings", "The bedrock provider needs a region. Set AWS_REGION, for example to us-east-1.");
}

const MIN_OUTPUT_LIMIT = 256;
const REJECTION_STATUSES = new Set([400, 404, 415, 422, 501]);

/** What a model's endpoint has turned out to accept. Every field changes one way only, so adapting comes to an end. */
export interface Dialect {
  /** False: the schema goes into the prompt instead. */
  schema: boolean;
  cacheMarks: boolean;
  store: boolean;
  stream: boolean;
  /** Ask a chat stream to end with its usage. */
  streamOptions: boolean;
  effort?: Settings["effort"];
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
  stream: true,
  streamOptions: true,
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
  sent: Dialect & { maxOutputTokens: number; path: string },
  status: number,
  complaint: string,
): Partial<Dialect> | undefined {
  // A proxy may lack a streaming route, and an AWS role the right to use it.
  const routeIsClosed = status === 404 || status === 405 || (status === 403 && /ResponseStream/.test(complaint));
  if (routeIsClosed && /[:-]stream\w*$/.test(sent.path)) return { stream: false };
  if (!REJECTION_STATUSES.has(status)) return undefined;
  if (sent.effort && /effort|thinking_?level/i.test(complaint)) return { effort: undefined };
  if (sent.streamOptions && /stream_options|include_usage/.test(complaint)) return { streamOptions: false };
  if (!sent.responsesRoute && /supported in v1\/responses/.test(complaint)) return { responsesRoute: true };
  if (sent.cacheMarks && CACHE_PARAMETER.test(complaint)) return { cacheMarks: false };
  if (LIMIT_PARAMETER.test(complaint)) {
    const outputLimit = TOO_HIGH.test(complaint) ? limitNamed(complaint, sent.maxOutputTokens) : undefined;
    if (outputLimit !== undefined) return { outputLimit };
    if (!sent.otherLimitName && /max_(completion_)?tokens/.test(complaint)) return { otherLimitName: true };
  }
  if (sent.schema && SCHEMA_PARAMETER.test(complaint)) return { schema: false };
  if (sent.store && /\bstore\b/.test(complaint)) return { store: false };
  return sent.stream && /\bstream(ing)?\b/i.test(complaint) ? { stream: false } : undefined;
}

function limitNamed(complaint: string, sentTokens: number): number | undefined {
  const numbers = (complaint.replace(/(?<=\d),(?=\d{3}\b)/g, "").match(/(?<![\w.-])\d+\b/g) ?? []).map(Number);
  const limit = Math.max(...numbers.filter((number) => number < sentTokens));
  if (limit < MIN_OUTPUT_LIMIT) return undefined;
  return /exclusive/.test(complaint) ? limit - 1 : limit;
}
