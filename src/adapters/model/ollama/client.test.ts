import { expect, test } from "vitest";
import { ollamaAddress } from "./client.ts";

test.each([
  [undefined, "http://127.0.0.1:11434"],
  ["", "http://127.0.0.1:11434"],
  [":8000", "http://127.0.0.1:8000"],
  ["0.0.0.0", "http://127.0.0.1:11434"],
  ["[::]:9", "http://[::1]:9"],
  ["::1", "http://[::1]:11434"],
  [' "gpu.example:80" ', "http://gpu.example"],
  ["gpu.example/ollama/", "http://gpu.example:11434/ollama"],
  ["https://gpu.example", "https://gpu.example"],
])("reads OLLAMA_HOST=%s", (OLLAMA_HOST, address) => {
  expect(ollamaAddress(undefined, { OLLAMA_HOST })).toBe(address);
});

test.each(["", "/", "/v1", "/v1/", "/api"])("prefers baseURL, and finds the root of one that ends in '%s'", (end) => {
  expect(ollamaAddress(`http://localhost:1${end}`, { OLLAMA_HOST: "other" })).toBe("http://localhost:1");
});

test.each(["ftp://host", "two words", "http://user:hunter2@host"])("refuses %s without repeating it", (OLLAMA_HOST) => {
  expect(() => ollamaAddress(undefined, { OLLAMA_HOST })).toThrow(
    /^OLLAMA_HOST is not a plain address\. Write it like http:\/\/127\.0\.0\.1:11434\.$/,
  );
});
