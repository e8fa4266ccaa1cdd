import { isAbsolute, join, resolve } from "node:path";
import { cacheFolder } from "../../cache-folder.ts";
import type { Environment } from "../../../settings/settings.ts";

/** A file on Hugging Face, named by its path in the repository or by its quantisation. */
export type HubReference = { repository: string } & ({ file: string } | { quantisation: string });

export interface ModelFile {
  /** As the user wrote it, and as the report shows it. */
  id: string;
  /** Where it lies, or will once it is downloaded. */
  path: string;
  hub: HubReference | undefined;
}

/** Starts with a letter, digit or underscore, so that no name climbs out of the cache folder. */
const NAME = String.raw`\w[\w.+-]*`;
const PREFIX = String.raw`(?:hf:|(?:https://)?(?:hf|huggingface)\.co/)`;
const BY_FILE = new RegExp(
  String.raw`^${PREFIX}(${NAME}/${NAME})/(?:(?:blob|resolve)/main/)?((?:${NAME}/)*${NAME}\.gguf)$`,
  "i",
);
const BY_QUANTISATION = new RegExp(`^${PREFIX}?(${NAME}/${NAME})(?::(${NAME}))?$`, "i");
const USUAL_QUANTISATION = "Q4_K_M";

/** Undefined when `id` is neither a Hugging Face reference nor a GGUF path. */
export function parseModelName(id: string, env: Environment): ModelFile | undefined {
  const folder = join(cacheFolder(env), "models");

  const [, owned, file] = BY_FILE.exec(id) ?? [];
  if (owned && file) return { id, path: join(folder, owned, file), hub: { repository: owned, file } };

  const looksRemote = /^(hf:|https?:)/i.test(id);
  // Ollama's own model files have no extension.
  if (!looksRemote && (isAbsolute(id) || /^(\.\.?|~)[/\\]|\.gguf$/i.test(id))) {
    const home = env.HOME ?? env.USERPROFILE;
    return { id, path: home && /^~[/\\]/.test(id) ? join(home, id.slice(2)) : resolve(id), hub: undefined };
  }

  const [, repository, tag = USUAL_QUANTISATION] = BY_QUANTISATION.exec(id) ?? [];
  if (!repository) return undefined;
  const quantisation = tag.toUpperCase();
  return { id, path: join(folder, repository, `@${quantisation}.gguf`), hub: { repository, quantisation } };
}
