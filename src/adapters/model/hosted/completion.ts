import type { LanguageModelV3GenerateResult, LanguageModelV3Usage } from "@ai-sdk/provider";
import type { TokenCounts } from "../../../ports/model.ts";
import { plural } from "../../../core/text.ts";
import { byteLength, packedTokens } from "../../../core/tokens.ts";
import { failure, type Answer, type Call, type CallFailure } from "../endpoint.ts";
import { at } from "../../../core/json.ts";
import { quote, type Party } from "./faults.ts";

/** A count up to here that falls short is a placeholder and not a cut, unless it is the size of a window. */
const MAX_PLACEHOLDER_TOKENS = 1000;
const SMALLEST_WINDOW = 512;

/** No tokenizer needs fewer than this share of bytes ÷ 4. */
const MIN_CREDIBLE_SHARE = 1 / 3;
/** A count that is exactly the size of a window is seldom chance, so a smaller shortfall gives it away. */
const MIN_CREDIBLE_SHARE_AT_WINDOW = 1 / 2;

const DECLINED = /refusal|content_filter|guardrail|safety|recitation|blocklist|prohibited|spii/i;
const UNFINISHED = /length|max_.*tokens|context_window|continuation|pause_turn|deadline/i;
const GARBLED = /schema_enforcement|malformed/i;

interface Context {
  call: Call;
  party: Party;
  /** The server's answer as it came. */
  json: unknown;
  /** The server may be one that shortens a prompt and says nothing. */
  mayCutPrompts: boolean;
}

/** Decides whether a 200 is a whole answer to the whole prompt. */
export function judgeCompletion(result: LanguageModelV3GenerateResult, context: Context): Answer<string> {
  const { call, mayCutPrompts } = context;
  const tokens = tokensOf(result.usage);
  const atWindow = tokens !== undefined && isWindowSize(tokens.inputTokens);
  const share = atWindow && mayCutPrompts ? MIN_CREDIBLE_SHARE_AT_WINDOW : MIN_CREDIBLE_SHARE;
  const doubtful = tokens !== undefined && fallsShort(tokens.inputTokens, share, call);
  if (doubtful && mayCutPrompts && (atWindow || tokens.inputTokens > MAX_PLACEHOLDER_TOKENS)) {
    const message =
      `The server cut the prompt: ${call.model} read only ${plural(tokens.inputTokens, "token")} of it. ` +
      "Raise the server's context length (for Ollama, OLLAMA_CONTEXT_LENGTH), or set contextWindow to match it.";
    // Not "too-long": the pass would be halved until the cut is too small to notice, and then count as read.
    return { ...failure("unavailable", "no", message), tokens };
  }
  const value = result.content.map((part) => (part.type === "text" ? part.text : "")).join("");
  const counted = omitsOutput(context.json) ? undefined : tokens;
  return { ...(stoppedEarly(result, context) ?? { ok: true, value }), tokens: counted, doubtful };
}

function stoppedEarly(result: LanguageModelV3GenerateResult, { call, party, json }: Context): CallFailure | undefined {
  const { unified, raw = unified } = result.finishReason;
  const refusal = [
    at(json, "choices", 0, "message", "refusal"),
    at(json, "promptFeedback", "blockReason"),
    unified === "content-filter" || DECLINED.test(raw) ? raw : undefined,
  ].find((reason): reason is string => typeof reason === "string" && reason !== "");

  if (refusal !== undefined) {
    return failure(
      "refused",
      "no",
      `${call.model} refused to answer (${quote(refusal, party)}). Use another model for these files.`,
    );
  }
  if (unified === "length" || UNFINISHED.test(raw)) {
    const limit = plural(call.maxOutputTokens, "token");
    return failure(
      "truncated",
      "no",
      `The reply of ${call.model} was cut off at ${limit}. Lower maxChunkTokens, or use another model.`,
    );
  }
  if (GARBLED.test(raw)) {
    return failure(
      "malformed",
      "no",
      `${call.model} could not keep to the reply's schema. Run again, or use a stronger model.`,
    );
  }
  if (unified === "error" || raw === "error") {
    return failure(
      "unavailable",
      "later",
      `${party.host} failed in the middle of the reply of ${call.model}. Run again later.`,
    );
  }
  return undefined;
}

/** Undefined when the server did not count: no prompt has zero tokens. */
function tokensOf(usage: LanguageModelV3Usage | undefined): TokenCounts | undefined {
  const inputTokens = count(at(usage, "inputTokens", "total"));
  if (inputTokens === 0) return undefined;
  const cacheReadTokens = Math.min(count(at(usage, "inputTokens", "cacheRead")), inputTokens);
  // The SDK leaves cache writes out when it reads a chat completion.
  const written =
    at(usage, "inputTokens", "cacheWrite") ?? at(usage, "raw", "prompt_tokens_details", "cache_write_tokens");
  const cacheWriteTokens = Math.min(count(written), inputTokens - cacheReadTokens);
  return { inputTokens, cacheReadTokens, cacheWriteTokens, outputTokens: count(at(usage, "outputTokens", "total")) };
}

/** The SDK takes a missing count for zero, which would make the reply free. */
function omitsOutput(json: unknown): boolean {
  const isCounted = (field: string): boolean => typeof at(json, "usage", field) === "number";
  return isCounted("prompt_tokens") && !isCounted("completion_tokens");
}

function count(value: unknown): number {
  return typeof value === "number" && Number.isFinite(value) && value > 0 ? Math.ceil(value) : 0;
}

function isWindowSize(tokens: number): boolean {
  return tokens >= SMALLEST_WINDOW && Number.isInteger(Math.log2(tokens));
}

function fallsShort(inputTokens: number, share: number, { system, shared = "", user }: Call): boolean {
  const isShortOf = (text: string): boolean => inputTokens < packedTokens(byteLength(text)) * share;
  const prompt = system + shared + user;
  // A run of one character, such as deep indentation, is a single token.
  return isShortOf(prompt) && isShortOf(prompt.replace(/(.)\1{7,63}/gs, "$1$1$1$1"));
}
