import type { LanguageModelV3, LanguageModelV3CallOptions, LanguageModelV3GenerateResult } from "@ai-sdk/provider";
import { at } from "../../../core/json.ts";
import { plural } from "../../../core/text.ts";
import { byteLength, packedTokens } from "../../../core/tokens.ts";
import type { TokenCounts } from "../../../ports/model.ts";
import { failure, userMessage, type Answer, type Call, type CallFailure } from "../endpoint.ts";
import type { Received } from "./exchange.ts";
import { quote, type Party } from "./faults.ts";

/** A count up to here that falls short is a placeholder and not a cut, unless it is the size of a window. */
const MAX_PLACEHOLDER_TOKENS = 1000;
const SMALLEST_WINDOW = 512;

/** No tokenizer needs fewer than this share of bytes ÷ 4. */
const MIN_CREDIBLE_SHARE = 1 / 3;
/** A count that is exactly the size of a window is seldom chance, so a smaller shortfall gives it away. */
const MIN_CREDIBLE_SHARE_AT_WINDOW = 1 / 2;

const DECLINED = /refusal|content.filter|guardrail|safety|recitation|blocklist|prohibited|spii/i;
const UNFINISHED = /length|max_.*tokens|context_window|continuation|pause_turn|deadline/i;
const GARBLED = /schema_enforcement|malformed/i;

interface Completion {
  text: string;
  /** Why the model stopped, in the server's words and the SDK's. `error` for a stream that broke off. */
  stops: string[];
  refusal?: string;
  /** Zero input when the server did not count, and undefined output when it counted only the input. */
  tokens: Omit<TokenCounts, "outputTokens"> & { outputTokens: number | undefined };
  hiddenTokens?: number;
  chargedUsd?: number;
}

/** `model` replays what was received. Rejects if that is no model's reply. */
export async function readCompletion(
  received: Received,
  model: LanguageModelV3,
  request: LanguageModelV3CallOptions,
): Promise<Completion> {
  if (lastOf(received.events, "choices", 0)) return readChat(received);
  const { content, finishReason, usage } = received.isStream
    ? await collect(model, request)
    : await model.doGenerate(request);
  const inputTokens = count(usage.inputTokens.total);
  return {
    text: content.map((part) => (part.type === "text" ? part.text : "")).join(""),
    stops: [finishReason.raw ?? finishReason.unified, finishReason.unified],
    refusal: textOf(lastOf(received.events, "promptFeedback", "blockReason")),
    tokens: withCache(inputTokens, usage.inputTokens.cacheRead, usage.inputTokens.cacheWrite, usage.outputTokens.total),
  };
}

async function collect(
  model: LanguageModelV3,
  request: LanguageModelV3CallOptions,
): Promise<Pick<LanguageModelV3GenerateResult, "content" | "finishReason" | "usage">> {
  let text = "";
  for await (const part of (await model.doStream(request)).stream) {
    if (part.type === "text-delta") text += part.delta;
    if (part.type === "error") break;
    if (part.type !== "finish") continue;
    // Some SDKs make up a finish for a stream that merely ended.
    const brokeOff = part.finishReason.unified === "other" && part.finishReason.raw === undefined;
    const finishReason = brokeOff ? ({ unified: "error", raw: undefined } as const) : part.finishReason;
    return { content: [{ type: "text", text }], usage: part.usage, finishReason };
  }
  throw new Error("The stream has no end.");
}

/** Chat completions are read here, since the servers that imitate them differ more than the SDK allows. */
function readChat({ events, isStream, text: body }: Received): Completion {
  const choices = events.map((event) => at(event, "choices", 0));
  const joined = (field: string): string =>
    choices.map((choice) => textOf(at(choice, "delta", field) ?? at(choice, "message", field))).join("");
  const usage = lastOf(events, "usage") ?? lastOf(choices, "usage") ?? lastOf(events, "x_groq", "usage");
  const stop = textOf(lastOf(choices, "finish_reason"));
  const brokeOff = events.includes(undefined) || (isStream && !stop && !/^data: ?\[DONE]/m.test(body));
  // Some servers take the whole reply for thinking. Thinking that goes on after its JSON held only a draft.
  const thinking = (joined("reasoning_content") || joined("reasoning")).trim();
  return {
    text: joined("content").trim() || (/[}\]`]$/.test(thinking) ? thinking : ""),
    stops: [brokeOff ? "error" : stop],
    refusal: joined("refusal"),
    ...readChatUsage(usage),
  };
}

function readChatUsage(usage: unknown): Pick<Completion, "tokens" | "hiddenTokens" | "chargedUsd"> {
  const most = (...paths: string[]): number => Math.max(...paths.map((path) => count(at(usage, ...path.split(".")))));
  const [prompt, completion] = [most("prompt_tokens", "input_tokens"), most("completion_tokens", "output_tokens")];
  const total = most("total_tokens");
  const read = most(
    "prompt_tokens_details.cached_tokens",
    "prompt_cache_hit_tokens",
    "cached_tokens",
    "cache_read_input_tokens",
  );
  const written = most("prompt_tokens_details.cache_write_tokens", "cache_creation_input_tokens");
  const thinking = most("completion_tokens_details.reasoning_tokens", "reasoning_tokens");

  // Whether a part is counted inside its whole or beside it shows only in the sums.
  const cacheIsApart = read + written > prompt || total === prompt + read + written + completion;
  const input = prompt + (cacheIsApart ? read + written : 0);
  const output = Math.max(total - input, completion + (thinking > completion ? thinking : 0));
  const usd = (...path: string[]): number => Math.max(0, Number(at(usage, ...path)) || 0);
  return {
    tokens: withCache(input, read, written, output > 0 || at(usage, "completion_tokens") === 0 ? output : undefined),
    hiddenTokens: completion > 0 ? output - completion : 0,
    chargedUsd: usd("cost") + (at(usage, "is_byok") ? usd("cost_details", "upstream_inference_cost") : 0) || undefined,
  };
}

function withCache(
  inputTokens: number,
  read: unknown,
  written: unknown,
  outputTokens: number | undefined,
): Completion["tokens"] {
  const cacheReadTokens = Math.min(count(read), inputTokens);
  return {
    inputTokens,
    cacheReadTokens,
    cacheWriteTokens: Math.min(count(written), inputTokens - cacheReadTokens),
    outputTokens,
  };
}

interface Context {
  call: Call;
  party: Party;
  events: unknown[];
  /** The server may be one that shortens a prompt and says nothing. */
  mayCutPrompts: boolean;
  /** The cost that it states is in USD, and is what the account pays. */
  statesCost: boolean;
}

/** Decides whether a 200 is a whole answer to the whole prompt. */
export function judgeCompletion(completion: Completion, context: Context): Answer<string> {
  const { call, mayCutPrompts } = context;
  const { text, stops, hiddenTokens, chargedUsd } = completion;
  const { inputTokens, outputTokens } = completion.tokens;
  // No prompt has zero tokens, nor has a reply with text, and a broken stream was counted only in part.
  const isCounted =
    inputTokens > 0 && outputTokens !== undefined && (outputTokens > 0 || !text) && !stops.includes("error");
  const tokens = isCounted ? { ...completion.tokens, outputTokens } : undefined;

  const atWindow = inputTokens >= SMALLEST_WINDOW && Number.isInteger(Math.log2(inputTokens));
  const share = atWindow && mayCutPrompts ? MIN_CREDIBLE_SHARE_AT_WINDOW : MIN_CREDIBLE_SHARE;
  const doubtful = inputTokens > 0 && fallsShort(inputTokens, share, call);
  if (doubtful && mayCutPrompts && (atWindow || inputTokens > MAX_PLACEHOLDER_TOKENS)) {
    const message =
      `The server cut the prompt: ${call.model} read only ${plural(inputTokens, "token")} of it. ` +
      "Raise the server's context length (for Ollama, OLLAMA_CONTEXT_LENGTH), or set contextWindow to match it.";
    // Not "too-long": the pass would be halved until the cut is too small to notice, and then count as read.
    return { ...failure("unavailable", "no", message), tokens };
  }
  const bill = { tokens, doubtful, hiddenTokens, chargedUsd: context.statesCost ? chargedUsd : undefined };
  return { ...(stoppedEarly(completion, context) ?? { ok: true, value: text }), ...bill };
}

function stoppedEarly({ stops, refusal }: Completion, context: Context): CallFailure | undefined {
  const { model, maxOutputTokens } = context.call;
  const declined = refusal || stops.find((stop) => DECLINED.test(stop));
  if (declined) return refused(declined, context);
  if (stops.some((stop) => UNFINISHED.test(stop))) {
    const message = `The reply of ${model} was cut off at ${plural(maxOutputTokens, "token")}. Lower maxChunkTokens, or use another model.`;
    return failure("truncated", "no", message);
  }
  if (stops.some((stop) => GARBLED.test(stop))) {
    return failure(
      "malformed",
      "no",
      `${model} could not keep to the reply's schema. Run again, or use a stronger model.`,
    );
  }
  if (!stops.includes("error")) return undefined;
  return failure(
    "unavailable",
    "later",
    `${context.party.host} failed in the middle of the reply of ${model}. Run again later.`,
  );
}

/** The advice is Anthropic's: another model helps for every category but one, which objects to the prompt's wording. */
function refused(reason: string, { call, party, events }: Context): CallFailure {
  const details = lastOf(events, "stop_details") ?? lastOf(events, "delta", "stop_details");
  const detail = (field: string): string => quote(textOf(at(details, field)), party);
  const category = detail("category");
  const why = [category ? `category ${category}` : quote(reason, party), detail("explanation")]
    .filter(Boolean)
    .join(": ");
  const advice =
    category === "reasoning_extraction"
      ? "Remove any request for the model's reasoning from your instructions."
      : `Use ${detail("recommended_model") || "another model"} for these files.`;
  return failure("refused", "no", `${call.model} refused to answer (${why}). ${advice}`);
}

function lastOf(events: unknown[], ...path: (string | number)[]): unknown {
  return events.map((event) => at(event, ...path)).findLast(Boolean);
}

/** A text, or the texts of a list of parts. */
function textOf(content: unknown): string {
  if (Array.isArray(content)) return content.map((part) => textOf(at(part, "text"))).join("");
  return typeof content === "string" ? content : "";
}

function count(value: unknown): number {
  const number = Number(value);
  return Number.isFinite(number) && number > 0 ? Math.ceil(number) : 0;
}

function fallsShort(inputTokens: number, share: number, call: Call): boolean {
  const isShortOf = (text: string): boolean => inputTokens < packedTokens(byteLength(text)) * share;
  const prompt = call.system + userMessage(call);
  // A run of one character, such as deep indentation, is a single token.
  return isShortOf(prompt) && isShortOf(prompt.replace(/(.)\1{7,63}/gs, "$1$1$1$1"));
}
