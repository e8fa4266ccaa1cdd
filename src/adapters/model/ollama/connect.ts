import * as z from "zod";
import type { ModelProfiles, ModelProfile } from "../../../ports/model.ts";
import type { Settings } from "../../../settings/settings.ts";
import { createFetch } from "../../net/fetch.ts";
import { customise, readSecret } from "../custom.ts";
import { scrub } from "../hosted/faults.ts";
import type { Answer, Connection, ConnectOptions, Endpoint } from "../endpoint.ts";
import { interrupted } from "../local.ts";
import { ollamaAddress, createPost, explainFailure, OllamaError, type Post } from "./client.ts";
import { chat } from "./chat.ts";
import { ollamaProfiles, type ModelFacts } from "./profiles.ts";

/** Ollama by its native route: the OpenAI-compatible one cannot set the window, and cuts long prompts in silence. */
export async function connectOllama({ settings, env, signal, onProgress }: ConnectOptions): Promise<Connection> {
  const address = ollamaAddress(settings.baseURL, env);
  const key = readSecret(env, "OLLAMA_API_KEY");
  const { headers, secrets, identity } = customise(settings, { authorization: key && `Bearer ${key}` });
  const post = createPost(address, createFetch(env), headers);
  const profiles = await servedProfiles(settings, post, signal);
  const profileOf = (model: string): ModelProfile =>
    [profiles.verify, profiles.triage, profiles.deep].find(({ id }) => id === model) ?? profiles.review;

  const settle = <T>(answer: Promise<Answer<T>>, model: string, callSignal: AbortSignal): Promise<Answer<T>> =>
    answer.catch((error: unknown) => {
      const { contextWindow, small } = profileOf(model);
      const failure = callSignal.aborted ? interrupted() : explainFailure(error, { address, model, contextWindow });
      if (!failure.ok) failure.message = scrub(failure.message, secrets);
      // A cloud model bills for a reply that broke off, and nothing says how much.
      const mayBeBilled = !small && !failure.ok && (callSignal.aborted || failure.retry === "later");
      return mayBeBilled ? { ...failure, tokens: undefined } : failure;
    });

  const endpoint: Endpoint = {
    identity: `ollama ${address}${identity}`,
    complete: (call) => settle(chat(post, call, profileOf(call.model), settings, onProgress), call.model, call.signal),
    embed: (model, texts, callSignal) => settle(embed(post, model, texts, callSignal), model, callSignal),
    close: () => Promise.resolve(),
  };
  return { endpoint, profiles, warnings: [] };
}

/** The profiles, corrected by what the server says of each model. */
async function servedProfiles(settings: Settings, post: Post, signal: AbortSignal | undefined): Promise<ModelProfiles> {
  const { review, verify, triage, deep } = ollamaProfiles(settings);
  const ids = new Set([review, verify, triage, deep].map(({ id }) => id));
  const facts = await Promise.all([...ids].map(async (id) => [id, await showModel(post, id, signal)] as const));
  return ollamaProfiles(settings, new Map(facts));
}

const SHOW_TIMEOUT_MS = 10_000;

const Shown = z.object({
  remote_host: z.string().optional(),
  model_info: z.record(z.string(), z.unknown()).nullish(),
});

/** What the server knows of a model; nothing if it does not say, since the first call then reports why. */
async function showModel(post: Post, model: string, signal: AbortSignal | undefined): Promise<ModelFacts> {
  const timeout = AbortSignal.timeout(SHOW_TIMEOUT_MS);
  try {
    for await (const value of post("show", { model }, signal ? AbortSignal.any([signal, timeout]) : timeout)) {
      const { remote_host, model_info } = Shown.parse(value);
      const window = model_info?.[`${String(model_info["general.architecture"])}.context_length`];
      return { trainedWindow: typeof window === "number" && window > 0 ? window : undefined, remoteHost: remote_host };
    }
    return {};
  } catch {
    return {};
  }
}

const Embedded = z.object({ embeddings: z.array(z.array(z.number())), prompt_eval_count: z.number().nullish() });

/** A text that passes the model's window is ranked by its start: a vector only orders files, and reviews none. */
async function embed(post: Post, model: string, texts: string[], signal: AbortSignal): Promise<Answer<number[][]>> {
  for await (const value of post("embed", { model, input: texts, truncate: true }, signal)) {
    const { data } = Embedded.safeParse(value);
    if (data?.embeddings.length !== texts.length) break;
    return { ok: true, value: data.embeddings, tokens: { inputTokens: data.prompt_eval_count ?? 0, outputTokens: 0 } };
  }
  throw new OllamaError(502, "the answer does not hold one vector for each text");
}
