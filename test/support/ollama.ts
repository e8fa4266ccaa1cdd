import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { onTestFinished } from "vitest";

const FIELDS = {
  "/api/show": ["model"],
  "/api/chat": ["model", "messages", "stream", "format", "think", "truncate", "shift", "options"],
  "/api/embed": ["model", "input", "truncate"],
};
const DEFAULT_WINDOW = 4096;

/**
 * Ollama's native routes on loopback. `models` maps each pulled name to `{ window, remoteHost }`. As the real server does,
 * it lowers `num_ctx` to the model's window and cuts a longer prompt unless told not to; `heedsTruncate: false` is an
 * older server, which cuts it regardless. `reply` gives a chat's text, or `{ status, error }`, or `{ parts }` to stream.
 */
export async function startOllamaFake({
  models = { coder: {} },
  reply = (_body): unknown => "{}",
  bytesPerToken = 4,
  heedsTruncate = true,
} = {}) {
  const requests = [];
  const problems = [];

  async function chat(body, window) {
    const limit = Math.min(body.options?.num_ctx ?? DEFAULT_WINDOW, window);
    let promptTokens = Math.ceil(body.messages.map(({ content }) => content).join("").length / bytesPerToken);
    if (promptTokens > limit) {
      if (heedsTruncate && body.truncate === false) {
        return { status: 400, error: "the input length exceeds the context length" };
      }
      promptTokens = limit;
    }
    const answer = await reply(body);
    if (typeof answer !== "string") return answer;
    const pieces = answer.match(/.{1,4}/gsu) ?? [];
    const written = pieces.slice(0, body.options?.num_predict);
    const end = { done_reason: written.length < pieces.length ? "length" : "stop", eval_count: written.length };
    const part = (content, done) => ({ model: body.model, message: { role: "assistant", content }, done });
    const last = { ...part("", true), ...end, prompt_eval_count: promptTokens };
    return { parts: [...written.map((piece) => part(piece, false)), last] };
  }

  async function route(path, body) {
    const unknown = Object.keys(body).filter((field) => !FIELDS[path]?.includes(field));
    if (!FIELDS[path] || unknown.length > 0) throw new Error(`Unexpected request: ${path} ${unknown.join(" ")}`);
    if (!models[body.model]) return { status: 404, error: `model '${body.model}' not found` };
    const { window = 32_768, remoteHost } = models[body.model];
    if (path === "/api/chat") return chat(body, window);
    if (path === "/api/embed") {
      return { parts: [{ embeddings: body.input.map((text) => [text.length, 1]), prompt_eval_count: 7 }] };
    }
    const model_info = { "general.architecture": "llama", "llama.context_length": window };
    return { parts: [{ model_info, remote_host: remoteHost }] };
  }

  const server = createServer(async (request, response) => {
    try {
      const body = await json(request);
      requests.push({ path: request.url, body });
      const { status = 200, error, parts = [{ error }] } = await route(request.url, body);
      response.writeHead(status, { "content-type": "application/x-ndjson" });
      response.end(parts.map((part) => `${JSON.stringify(part)}\n`).join(""));
    } catch (error) {
      problems.push(error);
      response.writeHead(500).end();
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const stop = () => {
    server.closeAllConnections();
    return new Promise((resolve) => server.close(resolve));
  };
  onTestFinished(async () => {
    await stop();
    if (problems.length > 0) throw problems[0];
  });

  return {
    url: `http://127.0.0.1:${(server.address() as { port: number }).port}`,
    chats: () => requests.filter(({ path }) => path === "/api/chat").map(({ body }) => body),
    stop,
  };
}
