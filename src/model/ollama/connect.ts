import type { Lineup, ModelProfile } from "../../core/model.ts";
import { createFetch } from "../../net/fetch.ts";
import type { Answer, Connection, ConnectOptions, Endpoint } from "../endpoint.ts";
import { interrupted } from "../local/answers.ts";
import { localProfile } from "../local/profile.ts";
import { ollamaAddress } from "./address.ts";
import { chat } from "./chat.ts";
import { createPost, type Post } from "./client.ts";
import { embed } from "./embed.ts";
import { explainFailure } from "./failure.ts";
import { cloudProfile, ollamaLineup } from "./lineup.ts";
import { showModel } from "./show.ts";

/** Ollama by its native route: the OpenAI-compatible one cannot set the window, and cuts long prompts in silence. */
export async function connectOllama({ settings, env, signal, onProgress }: ConnectOptions): Promise<Connection> {
  const address = ollamaAddress(settings.baseURL, env);
  const post = createPost(address, createFetch(env));
  const lineup = await asServed(ollamaLineup(settings), post, signal);
  const profileOf = (model: string): ModelProfile =>
    [lineup.verify, lineup.triage, lineup.deep].find(({ id }) => id === model) ?? lineup.review;

  const settle = <T>(answer: Promise<Answer<T>>, model: string, callSignal: AbortSignal): Promise<Answer<T>> =>
    answer.catch((error: unknown) => {
      const { contextWindow } = profileOf(model);
      return callSignal.aborted ? interrupted() : explainFailure(error, { address, model, contextWindow });
    });

  const endpoint: Endpoint = {
    identity: `ollama ${address}`,
    complete: (call) => settle(chat(post, call, profileOf(call.model), onProgress), call.model, call.signal),
    embed: (model, texts, callSignal) => settle(embed(post, model, texts, callSignal), model, callSignal),
    close: () => Promise.resolve(),
  };
  return { endpoint, lineup, warnings: [] };
}

/** Corrects the lineup by what the server says of each model. */
async function asServed(lineup: Lineup, post: Post, signal: AbortSignal | undefined): Promise<Lineup> {
  const served = new Map<string, ModelProfile>();
  const correct = async (profile: ModelProfile): Promise<ModelProfile> => {
    const { id, contextWindow } = profile;
    const known = served.get(id);
    if (known) return known;
    const { trainedWindow = Infinity, remoteHost } = await showModel(post, id, signal);
    const describe = profile.small && !remoteHost ? localProfile : cloudProfile;
    const corrected = describe(id, Math.min(contextWindow, trainedWindow));
    served.set(id, corrected);
    return corrected;
  };
  return {
    ...lineup,
    review: await correct(lineup.review),
    verify: await correct(lineup.verify),
    triage: await correct(lineup.triage),
    deep: await correct(lineup.deep),
  };
}
