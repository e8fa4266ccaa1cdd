import type { LanguageModelV3 } from "@ai-sdk/provider";
import { shortHash } from "../../../../core/text.ts";
import type { Call } from "../../endpoint.ts";
import type { Dialect, Setup } from "../request.ts";
import { nameOutputLimit } from "./chat-limit.ts";

/** From GPT-5.6 on a cache write costs extra, and the whole prompt is written unless the shared part is marked. */
const CHARGES_FOR_WRITES = /gpt-(5\.[6-9]|[6-9])/;

type Routes = Record<"chat" | "responses", (model: string) => LanguageModelV3>;

/** The options that OpenAI's models take, wherever they are served. */
export function openaiOptions({ model, system }: Call, dialect: Dialect): Pick<Setup, "options" | "cacheMark"> {
  const explicit = dialect.cacheMarks && CHARGES_FOR_WRITES.test(model);
  const openai = {
    ...(dialect.store && { store: false }),
    ...(dialect.cacheMarks && { promptCacheKey: `reticle-${shortHash(system)}` }),
    ...(explicit && { promptCacheOptions: { mode: "explicit" } }),
  };
  return {
    options: { openai },
    cacheMark: explicit ? { openai: { promptCacheBreakpoint: { mode: "explicit" } } } : undefined,
  };
}

/** Chat Completions comes first, because every proxy in front of OpenAI speaks it. */
export function setUpOpenai(call: Call, dialect: Dialect, routes: (fetch: typeof globalThis.fetch) => Routes): Setup {
  const options = openaiOptions(call, dialect);
  if (dialect.responsesRoute) return { ...options, model: (fetch) => routes(fetch).responses(call.model) };
  return {
    ...options,
    model: (fetch) => routes(fetch).chat(call.model),
    reshape: (body) => nameOutputLimit(body, "max_completion_tokens", dialect),
  };
}
