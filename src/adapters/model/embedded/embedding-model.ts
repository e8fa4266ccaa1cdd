import type { Answer } from "../endpoint.ts";
import type { Engine } from "./engine.ts";
import type { EmbeddingContext, LlamaModel } from "./runtime.ts";

const MAX_WINDOW = 2048;
/** The runtime adds a start and an end token, and wants the window not quite full. */
const RESERVED_TOKENS = 4;

export interface EmbeddingModel {
  model: LlamaModel;
  context: EmbeddingContext;
  contextWindow: number;
}

export async function loadEmbeddingModel(engine: Engine, path: string): Promise<EmbeddingModel> {
  const model = await engine.load(path);
  const contextWindow = Math.min(MAX_WINDOW, model.trainContextSize);
  // An encoder attends in both directions, so it must see a whole text in one batch.
  const context = await model.createEmbeddingContext({
    contextSize: contextWindow,
    batchSize: contextWindow,
    threads: engine.threads,
  });
  return { model, context, contextWindow };
}

/** A text that passes the model's window is ranked by its start: a vector only orders files, and reviews none. */
export async function embed(
  { model, context, contextWindow }: EmbeddingModel,
  texts: string[],
  signal: AbortSignal,
): Promise<Answer<number[][]>> {
  const vectors: number[][] = [];
  let inputTokens = 0;
  for (const text of texts) {
    signal.throwIfAborted();
    // A text without tokens would get a vector without dimensions.
    const tokens = model.tokenize(text.trim() || ".").slice(0, contextWindow - RESERVED_TOKENS);
    inputTokens += tokens.length;
    vectors.push([...(await context.getEmbeddingFor(tokens)).vector]);
  }
  return { ok: true, value: vectors, tokens: { inputTokens, outputTokens: 0 } };
}
