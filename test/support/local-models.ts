import { createHash } from "node:crypto";
import { copyFileSync, existsSync, mkdirSync, readFileSync, renameSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { SERVER_THREADS, startOllama } from "./local-servers.ts";

/** Kept between runs, since the downloads take longer than the tests. */
export const MODEL_CACHE = join(tmpdir(), "reticle-test-models");
const COMMON_FILES = [
  "config.json",
  "tokenizer.json",
  "tokenizer_config.json",
  "special_tokens_map.json",
  "model.safetensors",
];

/** Downloads are the one use of the network, so only what they need is passed on. */
export const NETWORK_VARIABLES = Object.fromEntries(
  Object.entries(process.env).filter(([name]) =>
    /^(NODE_EXTRA_CA_CERTS|(https?|no)_proxy|npm_config_registry)$/i.test(name),
  ),
);

/** The smallest instruct model that we know of. It reviews badly, so tests assert nothing about its wit. */
export const chatModel = () => convertedModel("HuggingFaceTB/SmolLM2-135M-Instruct", []);
export const embeddingModel = () =>
  convertedModel("sentence-transformers/all-MiniLM-L6-v2", ["modules.json", "1_Pooling/config.json"]);

/** The path of a GGUF file, which Ollama converts from the publisher's own weights. */
async function convertedModel(repository, moreFiles) {
  const path = join(MODEL_CACHE, `${basename(repository)}.gguf`);
  if (existsSync(path)) return path;

  const hub = process.env.HF_ENDPOINT ?? "https://huggingface.co";
  const files = {};
  for (const name of [...COMMON_FILES, ...moreFiles]) {
    files[name] = Buffer.from(await (await succeed(`${hub}/${repository}/resolve/main/${name}`)).arrayBuffer());
  }
  const ollama = await startOllama();
  try {
    await createModel(ollama, "converted", files);
    const { modelfile } = await (await post(ollama, "show", JSON.stringify({ model: "converted" }))).json();
    mkdirSync(MODEL_CACHE, { recursive: true });
    copyFileSync(/^FROM (.+)$/m.exec(modelfile)[1], `${path}.${process.pid}`);
    renameSync(`${path}.${process.pid}`, path);
    return path;
  } finally {
    await ollama.stop();
  }
}

/** What `ollama create` does with a GGUF file. */
export function importModel(ollama, name, path) {
  return createModel(ollama, name, { "model.gguf": readFileSync(path) });
}

async function createModel(ollama, model, contents: Record<string, Buffer>) {
  const files = {};
  for (const [name, content] of Object.entries(contents)) {
    files[name] = `sha256:${createHash("sha256").update(content).digest("hex")}`;
    await post(ollama, `blobs/${files[name]}`, content);
  }
  await post(
    ollama,
    "create",
    JSON.stringify({ model, files, parameters: { num_thread: SERVER_THREADS }, stream: false }),
  );
}

function post(ollama, route, body) {
  return succeed(`${ollama.url}/api/${route}`, { method: "POST", body });
}

async function succeed(url, init?) {
  const response = await fetch(url, init);
  if (!response.ok) throw new Error(`${url} answered ${response.status}: ${await response.text()}`);
  return response;
}
