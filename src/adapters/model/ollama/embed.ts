import * as z from "zod";
import type { Answer } from "../endpoint.ts";
import { OllamaError, type Post } from "./client.ts";

const Embedded = z.object({ embeddings: z.array(z.array(z.number())), prompt_eval_count: z.number().nullish() });

/** A text that passes the model's window is ranked by its start: a vector only orders files, and reviews none. */
export async function embed(
  post: Post,
  model: string,
  texts: string[],
  signal: AbortSignal,
): Promise<Answer<number[][]>> {
  for await (const value of post("embed", { model, input: texts, truncate: true }, signal)) {
    const { data } = Embedded.safeParse(value);
    if (data?.embeddings.length !== texts.length) break;
    return { ok: true, value: data.embeddings, tokens: { inputTokens: data.prompt_eval_count ?? 0, outputTokens: 0 } };
  }
  throw new OllamaError(502, "the answer does not hold one vector for each text");
}
