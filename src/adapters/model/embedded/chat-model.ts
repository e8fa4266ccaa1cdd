import { parseJson } from "../../../core/json.ts";
import type { OnProgress } from "../../../core/report.ts";
import { userMessage, type Answer, type Call } from "../endpoint.ts";
import { cutOff, tooLong, boundedSchema, startPace, TYPICAL_REPLY_TOKENS } from "../local.ts";
import type { Engine } from "./engine.ts";
import type { ChatWrapper, LlamaModel, Sequence, Token } from "./runtime.ts";

/** Small enough that a CPU shows progress, and heeds an abort, every few seconds. */
const READ_BATCH_TOKENS = 128;
/** The runtime starts to forget the prompt's beginning when it comes this close to the window's end. */
const SHIFT_MARGIN_TOKENS = 2;
/** The grammar admits JSON from the first token, so a model that would think first is told that it already has. */
const WITHOUT_THINKING = {
  qwen: { thoughts: "discourage" },
  gemma4: { reasoning: false },
  seed: { thinkingBudget: 0 },
};

export interface ChatModel {
  engine: Engine;
  model: LlamaModel;
  wrapper: ChatWrapper;
  sequence: Sequence;
  contextWindow: number;
}

export async function loadChatModel(engine: Engine, path: string, wantedWindow: number): Promise<ChatModel> {
  const model = await engine.load(path);
  const contextWindow = Math.min(wantedWindow, model.trainContextSize);
  const context = await model.createContext({ contextSize: contextWindow, threads: engine.threads });
  const wrapper = engine.runtime.resolveChatWrapper(model, { customWrapperSettings: WITHOUT_THINKING });
  return { engine, model, wrapper, sequence: context.getSequence(), contextWindow };
}

/** One call at a time: the sequence keeps the last prompt, so that a prefix shared with it is not read again. */
export async function complete(
  chat: ChatModel,
  call: Call,
  onProgress: OnProgress | undefined,
): Promise<Answer<string>> {
  const prompt = tokenizePrompt(chat, call);
  const room = chat.contextWindow - SHIFT_MARGIN_TOKENS - prompt.length;
  if (room < Math.min(call.maxOutputTokens, TYPICAL_REPLY_TOKENS)) return tooLong(call.model, chat.contextWindow);

  // The last token is held back, because writing starts by evaluating it.
  const cacheReadTokens = await read(chat.sequence, prompt.slice(0, -1), call.signal, onProgress);
  const limit = Math.min(room, call.maxOutputTokens);
  const reply: Token[] = [];
  const pace = startPace("writing", TYPICAL_REPLY_TOKENS, onProgress);
  let text = "";
  let isWhole = false;
  for await (const token of await startWriting(chat, prompt.slice(-1), call)) {
    call.signal.throwIfAborted();
    pace(reply.push(token));
    text = chat.model.detokenize(reply);
    // The grammar would go on to ask for blank lines.
    isWhole = text.trimEnd().endsWith("}") && parseJson(text) !== undefined;
    if (isWhole || reply.length === limit) break;
  }

  const tokens = { inputTokens: prompt.length, cacheReadTokens, outputTokens: reply.length };
  if (isWhole || reply.length < limit) return { ok: true, value: text, tokens };
  return {
    ...(limit < call.maxOutputTokens ? tooLong(call.model, chat.contextWindow) : cutOff(call.model, limit)),
    tokens,
  };
}

function tokenizePrompt({ wrapper, model }: ChatModel, call: Call): Token[] {
  const { contextText } = wrapper.generateContextState({
    chatHistory: [
      { type: "system", text: call.system },
      { type: "user", text: userMessage(call) },
      { type: "model", response: [] },
    ],
  });
  return contextText.tokenize(model.tokenizer);
}

/** Returns how many of the tokens the sequence already held. */
async function read(
  sequence: Sequence,
  tokens: Token[],
  signal: AbortSignal,
  onProgress: OnProgress | undefined,
): Promise<number> {
  await sequence.adaptStateToTokens(tokens, false);
  const reused = sequence.nextTokenIndex;
  const pace = startPace("reading", tokens.length - reused, onProgress);
  for (let start = reused; start < tokens.length; start += READ_BATCH_TOKENS) {
    signal.throwIfAborted();
    await sequence.evaluateWithoutGeneratingNewTokens(tokens.slice(start, start + READ_BATCH_TOKENS));
    pace(sequence.nextTokenIndex - reused);
  }
  return reused;
}

async function startWriting(
  { engine, model, sequence }: ChatModel,
  last: Token[],
  call: Call,
): Promise<AsyncIterable<Token>> {
  const grammar = await engine.llama.createGrammarForJsonSchema(boundedSchema(call.format.jsonSchema));
  const grammarEvaluationState = new engine.runtime.LlamaGrammarEvaluationState({ model, grammar });
  return sequence.evaluate(last, { temperature: 0, grammarEvaluationState });
}
