import { statSync } from "node:fs";
import pLimit from "p-limit";
import { ReticleError, messageOf } from "../../../core/error.ts";
import type { Connection, ConnectOptions, Answer, Endpoint } from "../endpoint.ts";
import { clip, shortHash } from "../../../core/text.ts";
import { interrupted, turnedAway } from "../local.ts";
import { NoModel, provision, type Provisions } from "./provision.ts";
import { complete, loadChatModel } from "./chat-model.ts";
import { embed, loadEmbeddingModel } from "./embedding-model.ts";
import { startEngine, type Engine } from "./engine.ts";

/** Undefined, after a note that says why, when the model is not on disk and its download is declined or impossible. */
export async function connectEmbedded(options: ConnectOptions): Promise<Connection | undefined> {
  try {
    const provisions = await provision(options);
    const { profiles, warnings } = provisions;
    return { endpoint: createEmbeddedEndpoint(provisions, options), profiles, warnings };
  } catch (error) {
    if (options.signal?.aborted) {
      throw new ReticleError("interrupted", "The download was interrupted. The next run takes it up again.");
    }
    if (!(error instanceof NoModel)) throw error;
    if (error.message) options.onProgress?.({ kind: "note", message: error.message });
    return undefined;
  }
}

/** Nothing is loaded before the first call, so a review that the reply cache answers starts no engine. */
function createEmbeddedEndpoint({ profiles, files }: Provisions, { env, onProgress }: ConnectOptions): Endpoint {
  const oneAtATime = pLimit(1);
  let engine: Promise<Engine> | undefined;

  const loadOnce = <Loaded>(
    load: (started: Engine, path: string) => Promise<Loaded>,
  ): ((id: string) => Promise<Loaded>) => {
    const loaded = new Map<string, Promise<Loaded>>();
    return (id) => {
      const path = files.find((file) => file.id === id)?.path ?? id;
      const model = loaded.get(id) ?? (engine ??= startEngine(env)).then((started) => load(started, path));
      loaded.set(id, model);
      return model;
    };
  };
  const chatModel = loadOnce((started, path) => loadChatModel(started, path, profiles.review.contextWindow));
  const embeddingModel = loadOnce(loadEmbeddingModel);

  const run = <T>(id: string, signal: AbortSignal, work: () => Promise<Answer<T>>): Promise<Answer<T>> =>
    oneAtATime(() => (signal.aborted ? interrupted() : work())).catch((error: unknown) =>
      signal.aborted ? interrupted() : cannotRun(id, error),
    );

  return {
    // A path says nothing of what lies there today.
    identity: `embedded ${shortHash(...files.map(({ path }) => statSync(path)).flatMap((file) => [file.size, file.mtimeMs]))}`,
    complete: (call) =>
      run(call.model, call.signal, async () => complete(await chatModel(call.model), call, onProgress)),
    embed: (id, texts, signal) => run(id, signal, async () => embed(await embeddingModel(id), texts, signal)),
    close: () => oneAtATime(async () => (await engine?.catch(() => undefined))?.llama.dispose()),
  };
}

function cannotRun(id: string, error: unknown): Answer<never> {
  const reason = clip(messageOf(error).replace(/\s+/g, " "), 300);
  const cure = "Check that it is a whole GGUF file, and lower contextWindow if memory is short.";
  return turnedAway("unavailable", "never", `llama.cpp cannot run ${id}: ${reason}. ${cure}`);
}
