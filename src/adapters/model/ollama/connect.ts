import type { ModelProfiles, ModelProfile } from "../../../ports/model.ts";
import type { Settings } from "../../../settings/settings.ts";
import { createFetch } from "../../net/fetch.ts";
import type { Answer, Connection, ConnectOptions, Endpoint } from "../endpoint.ts";
import { interrupted } from "../local/answers.ts";
import { ollamaAddress } from "./address.ts";
import { chat } from "./chat.ts";
import { createPost, type Post } from "./client.ts";
import { embed } from "./embed.ts";
import { explainFailure } from "./failure.ts";
import { ollamaProfiles } from "./profiles.ts";
import { showModel } from "./show.ts";

/** Ollama by its native route: the OpenAI-compatible one cannot set the window, and cuts long prompts in silence. */
export async function connectOllama({ settings, env, signal, onProgress }: ConnectOptions): Promise<Connection> {
  const address = ollamaAddress(settings.baseURL, env);
  const post = createPost(address, createFetch(env));
  const profiles = await servedProfiles(settings, post, signal);
  const profileOf = (model: string): ModelProfile =>
    [profiles.verify, profiles.triage, profiles.deep].find(({ id }) => id === model) ?? profiles.review;

  const settle = <T>(answer: Promise<Answer<T>>, model: string, callSignal: AbortSignal): Promise<Answer<T>> =>
    answer.catch((error: unknown) => {
      const { contextWindow, small } = profileOf(model);
      const failure = callSignal.aborted ? interrupted() : explainFailure(error, { address, model, contextWindow });
      // A cloud model bills for a reply that broke off, and nothing says how much.
      const mayBeBilled = !small && !failure.ok && (callSignal.aborted || failure.retry === "later");
      return mayBeBilled ? { ...failure, tokens: undefined } : failure;
    });

  const endpoint: Endpoint = {
    identity: `ollama ${address}`,
    complete: (call) => settle(chat(post, call, profileOf(call.model), onProgress), call.model, call.signal),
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
