import { existsSync } from "node:fs";
import { cacheFolder } from "../../cache-folder.ts";
import { messageOf, ReticleError } from "../../../core/error.ts";
import type { ModelProfiles } from "../../../ports/model.ts";
import { plural } from "../../../core/text.ts";
import type { Warning } from "../../../core/warning.ts";
import type { ConnectOptions } from "../endpoint.ts";
import { DEFAULT_MODELS, embeddedProfiles, profilesAround, modelIds } from "./profiles.ts";
import { download } from "./download.ts";
import { findOnHub } from "./hub.ts";
import { parseModelName, type HubReference, type ModelFile } from "./reference.ts";
import { chooseBuilds } from "./runtime-builds.ts";
import { isRuntimeInstalled } from "./runtime.ts";
import { installRuntime } from "./runtime-install.ts";

const RUNTIME_NAME = "the llama.cpp runtime";

type HubModel = ModelFile & { hub: HubReference };

/** Why there is no model to run. It is no refusal: the built-in checks still run. */
export class NoModel extends Error {}

/** One model cannot be had, though the next might. */
class DownloadFailed extends NoModel {}

export interface Provisions {
  profiles: ModelProfiles;
  files: ModelFile[];
  warnings: Warning[];
}

/** Sees to it that the runtime and every model of the profiles are on disk, with the user's consent. */
export async function provision(options: ConnectOptions): Promise<Provisions> {
  const { profiles, onDisk } = await embeddedProfiles(options.settings, options.env);
  const files = filesOf(profiles, options);
  if (onDisk) return { profiles, files, warnings: [] };
  await obtainConsent(files, options);

  const reviewerIsOurChoice = options.settings.models.review === undefined && !existsSync(files[0]?.path ?? "");
  const chosen = reviewerIsOurChoice ? await fetchFirstDefault(options) : { id: profiles.review.id, warnings: [] };
  const actual = profilesAround(chosen.id, options.settings);
  const actualFiles = filesOf(actual, options);
  for (const file of missing(actualFiles)) await fetchModel(file, options);
  await ensureRuntime(options);
  return { profiles: actual, files: actualFiles, warnings: chosen.warnings };
}

function filesOf(profiles: ModelProfiles, { settings, env }: ConnectOptions): ModelFile[] {
  return modelIds(profiles).map((id) => {
    const file = parseModelName(id, env);
    if (file && (file.hub || existsSync(file.path))) return file;
    // Under `auto` the name is most likely a hosted model's, and its key is what is missing.
    if (!file && settings.provider === "auto") throw new NoModel(`No key is set, and ${id} is no local model.`);
    const problem = file ? `There is no model file at ${file.path}` : `The embedded provider cannot load "${id}"`;
    throw new ReticleError(
      "settings",
      `${problem}. Name a GGUF file's path, hf:owner/repo:QUANT or hf:owner/repo/file.gguf.`,
    );
  });
}

function missing(files: ModelFile[]): HubModel[] {
  return files.filter((file): file is HubModel => file.hub !== undefined && !existsSync(file.path));
}

async function obtainConsent(files: ModelFile[], options: ConnectOptions): Promise<void> {
  const { env, download: consent, onProgress } = options;
  const runtime = isRuntimeInstalled(env) ? undefined : chooseBuilds(env);
  if (runtime?.packages.length === 0) {
    throw new NoModel(
      `llama.cpp is not prebuilt for ${process.platform} on ${process.arch}. Use Ollama or a hosted model.`,
    );
  }
  const models = missing(files);
  const name = [...models.map(({ id }) => id), ...(runtime ? [RUNTIME_NAME] : [])].join(" and ");
  // Under `auto` nobody asked for this model, and the report lists it among the other ways.
  const isAskedFor = options.settings.provider !== "auto";
  const declined = new NoModel(
    isAskedFor ? `The embedded provider needs to download ${name}. Allow that with --download.` : "",
  );
  if (!consent) throw declined;

  const sizes = await Promise.all(models.map((model) => sizeOf(model, options)));
  const bytes = sizes.reduce((sum, size) => sum + size, runtime?.bytes ?? 0);
  if (consent === true) {
    const size = plural(Math.ceil(bytes / 1e6), "MB", "MB");
    onProgress?.({ kind: "note", message: `Fetching ${name}, about ${size}, into ${cacheFolder(env)}.` });
  } else if (!(await consent({ name, bytes }))) {
    throw declined;
  }
}

async function sizeOf(model: HubModel, { env, signal }: ConnectOptions): Promise<number> {
  const known = DEFAULT_MODELS.find(({ id }) => id === model.id);
  return (known ?? (await findOnHub(model.hub, env, signal).catch(failedToDownload(model)))).bytes;
}

async function fetchFirstDefault(options: ConnectOptions): Promise<{ id: string; warnings: Warning[] }> {
  const failures: string[] = [];
  for (const { id } of DEFAULT_MODELS) {
    try {
      for (const file of missing([parseModelName(id, options.env) ?? []].flat())) await fetchModel(file, options);
      const message = `${failures.join(" ")} ${id} ran in its place.`;
      return { id, warnings: failures.length > 0 ? [{ code: "model-fallback", message }] : [] };
    } catch (error) {
      if (!(error instanceof DownloadFailed) || options.signal?.aborted) throw error;
      failures.push(error.message);
    }
  }
  const others = DEFAULT_MODELS.slice(1).map(({ id }) => id);
  const cure = "Set HF_ENDPOINT to a mirror, or give --model the path of a GGUF file.";
  throw new NoModel(`${failures[0]} Nor can ${others.join(" or ")}. ${cure}`);
}

/** The listing comes first and the large file last, so that little is fetched in vain. */
async function fetchModel(model: HubModel, options: ConnectOptions): Promise<void> {
  const { env, signal, onProgress } = options;
  const remote = await findOnHub(model.hub, env, signal).catch(failedToDownload(model));
  await ensureRuntime(options);
  const onReceived = (receivedBytes: number): void =>
    onProgress?.({ kind: "download", name: model.id, receivedBytes, totalBytes: remote.bytes });
  await download(remote, model.path, { signal, onReceived }).catch(failedToDownload(model));
}

function failedToDownload({ id }: ModelFile): (error: unknown) => never {
  return (error) => {
    const reason = messageOf(error instanceof TypeError && error.cause ? error.cause : error);
    throw new DownloadFailed(`${id} cannot be downloaded: ${reason}.`, { cause: error });
  };
}

async function ensureRuntime({ env, signal, onProgress }: ConnectOptions): Promise<void> {
  if (isRuntimeInstalled(env)) return;
  onProgress?.({ kind: "note", message: `Installing ${RUNTIME_NAME} with npm.` });
  await installRuntime(chooseBuilds(env).packages, env, signal).catch((error: unknown) => {
    const message = `Cannot install ${RUNTIME_NAME}: ${messageOf(error)}. Check that npm is on PATH and reaches its registry.`;
    throw new NoModel(message, { cause: error });
  });
}
