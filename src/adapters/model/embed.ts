import type { ModelProfile, Reply } from "../../ports/model.ts";
import { byteLength } from "../../core/tokens.ts";
import { addUsage, NO_USAGE } from "../../core/usage.ts";
import type { ModelClient } from "./ask.ts";
import { failure } from "./endpoint.ts";
import { NO_BILL, type Billed } from "./meter.ts";

/** Within every provider's limits, unless its endpoint names a lower one. */
const MAX_BATCH_TEXTS = 96;
const MAX_BATCH_BYTES = 250_000;

/** Covers the marker tokens that are added to each text. */
const FRAMING_BYTES = 4;

type EmbeddingModel = Pick<ModelProfile, "id" | "price">;

export async function embed(
  client: ModelClient,
  model: EmbeddingModel,
  texts: string[],
  signal: AbortSignal,
): Promise<Reply<number[][]>> {
  const batches = batch(texts, Math.min(client.endpoint.maxTextsPerEmbedding ?? Infinity, MAX_BATCH_TEXTS));
  const results = await Promise.all(batches.map((each) => embedBatch(client, model, each, signal)));
  const usage = results.reduce((sum, result) => addUsage(sum, result.usage), NO_USAGE);
  const failed = results.find((result) => !result.ok);
  if (failed) return { ok: false, cause: failed.cause, message: failed.message, usage };
  return { ok: true, value: results.flatMap((result) => (result.ok ? result.value : [])), usage };
}

async function embedBatch(
  { endpoint, cache, meter, retrier }: ModelClient,
  model: EmbeddingModel,
  texts: string[],
  signal: AbortSignal,
): Promise<Billed<number[][]>> {
  const key = [endpoint.identity, model.id, "embed", ...texts];
  const stored = await cache?.get(key);
  if (stored && areVectors(stored.reply, texts.length)) return { ok: true, value: stored.reply, ...NO_BILL };

  async function call(): Promise<Billed<number[][]>> {
    const answer = await meter.call({
      model,
      inputBytes: texts.reduce((bytes, text) => bytes + byteLength(text) + FRAMING_BYTES, 0),
      outputTokens: { wanted: 0, floor: 0 },
      keepBackUsd: 0,
      signal,
      send: (_, watch) => endpoint.embed(model.id, texts, watch.signal),
    });
    if (!answer.ok || areVectors(answer.value, texts.length)) return answer;
    const message = `${model.id} did not return one vector for each text. Check that models.embed is an embedding model.`;
    return { ...failure("malformed", "no", message), usage: answer.usage, elapsedMs: answer.elapsedMs };
  }
  const result = await retrier({ model: model.id, kind: "embed", signal, call });
  if (result.ok) await cache?.put(key, { reply: result.value, usage: result.usage, elapsedMs: result.elapsedMs });
  return result;
}

function batch(texts: string[], maxTexts: number): string[][] {
  const batches: string[][] = [];
  let bytes = 0;
  for (const text of texts) {
    const last = batches.at(-1);
    bytes += byteLength(text);
    if (last && last.length < maxTexts && bytes <= MAX_BATCH_BYTES) {
      last.push(text);
    } else {
      batches.push([text]);
      bytes = byteLength(text);
    }
  }
  return batches;
}

function areVectors(value: unknown, count: number): value is number[][] {
  if (!Array.isArray(value) || value.length !== count) return false;
  const lengths = new Set(
    value.map((vector) => (Array.isArray(vector) && vector.every(Number.isFinite) ? vector.length : 0)),
  );
  return lengths.size === 1 && !lengths.has(0);
}
