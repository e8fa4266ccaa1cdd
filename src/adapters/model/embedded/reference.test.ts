import { join, resolve } from "node:path";
import { expect, test } from "vitest";
import { parseModelName } from "./reference.ts";

const env = { HOME: resolve("/home/me"), XDG_CACHE_HOME: resolve("/cache") };
const MODELS = resolve("/cache/reticle/models");

test.each([
  ["hf:org/repo/m.Q8_0.gguf", { file: "m.Q8_0.gguf" }, "m.Q8_0.gguf"],
  ["hf:org/repo/q8/m.gguf", { file: "q8/m.gguf" }, "q8/m.gguf"],
  ["https://huggingface.co/org/repo/blob/main/m.gguf", { file: "m.gguf" }, "m.gguf"],
  ["org/repo:q8_0", { quantisation: "Q8_0" }, "@Q8_0.gguf"],
  ["hf.co/org/repo:Q8_0", { quantisation: "Q8_0" }, "@Q8_0.gguf"],
  ["hf:org/repo", { quantisation: "Q4_K_M" }, "@Q4_K_M.gguf"],
])("%s is on the hub", (id, hub, file) => {
  const path = join(MODELS, "org/repo", file);
  expect(parseModelName(id, env)).toEqual({ id, path, hub: { repository: "org/repo", ...hub } });
});

test.each([
  ["models/m.gguf", "models/m.gguf"],
  ["./blobs/sha256-1", "blobs/sha256-1"],
  ["/blobs/sha256-1", "/blobs/sha256-1"],
  ["~/m.gguf", "/home/me/m.gguf"],
])("%s is a local file", (id, path) => {
  expect(parseModelName(id, env)).toEqual({ id, path: resolve(path), hub: undefined });
});

test.each([
  "gpt-5",
  "hf:org/repo/../../../m.gguf",
  "hf:../repo:Q8_0",
  "hf:org/repo/a\\..\\m.gguf",
  "hf:org/repo/model.safetensors",
  "https://elsewhere.example/org/repo/m.gguf",
])("%s is neither", (id) => {
  expect(parseModelName(id, env)).toBeUndefined();
});
