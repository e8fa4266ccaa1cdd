import * as z from "zod";
import { ReticleError, messageOf } from "../../../core/error.ts";
import type { Environment } from "../../../settings/settings.ts";
import { parseJson } from "../../../core/json.ts";
import { clip } from "../../../core/text.ts";
import type { Answer } from "../endpoint.ts";
import { tooLong, turnedAway } from "../local.ts";

const DEFAULT_PORT = "11434";

/** The server's root, without a closing slash. `OLLAMA_HOST` is read as Ollama's own command reads it. */
export function ollamaAddress(baseURL: string | undefined, env: Environment): string {
  const text = baseURL ?? env.OLLAMA_HOST?.trim().replace(/^["']|["']$/g, "") ?? "";
  const address = text.includes("://") ? text : withDefaults(text);
  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password) {
    const setting = baseURL === undefined ? "OLLAMA_HOST" : "baseURL";
    throw new ReticleError("settings", `${setting} is not a plain address. Write it like http://127.0.0.1:11434.`);
  }
  // The same variable tells the server where to listen, and "everywhere" is no address to call.
  if (url.hostname === "0.0.0.0") url.hostname = "127.0.0.1";
  if (url.hostname === "[::]") url.hostname = "[::1]";
  // People paste the address of the OpenAI-compatible route, which cannot set the window.
  return url.origin + url.pathname.replace(/(\/(v1|api))?\/*$/, "");
}

function withDefaults(text: string): string {
  const [authority = "", ...path] = text.split("/");
  const isBareIPv6 = /^[^[]*:.*:/.test(authority);
  const [, host, port = DEFAULT_PORT] = /^(.*?)(?::(\d+))?$/s.exec(isBareIPv6 ? `[${authority}]` : authority) ?? [];
  return [`http://${host || "127.0.0.1"}:${port}`, ...path].join("/");
}

/** An error that the server reported, in a status or in the middle of a stream. */
export class OllamaError extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(clip(message.replace(/\s+/g, " ").trim(), 300));
    this.status = status;
  }
}

const ErrorBody = z.object({
  error: z.union([z.string(), z.object({ message: z.string() }).transform((e) => e.message)]),
});

/** Posts to one of the native routes, and yields each JSON value of the answer, streamed or not. */
export type Post = (route: string, body: object, signal: AbortSignal | undefined) => AsyncGenerator;

export function createPost(address: string, send: typeof fetch, ownHeaders: Record<string, string>): Post {
  return async function* (route, body, signal) {
    const headers = { "content-type": "application/json", ...ownHeaders };
    const response = await send(`${address}/api/${route}`, {
      method: "POST",
      headers,
      body: JSON.stringify(body),
      signal,
    });
    if (!response.ok) {
      const text = await response.text();
      throw new OllamaError(response.status, ErrorBody.safeParse(parseJson(text)).data?.error ?? text);
    }
    let pending = "";
    for await (const line of readLines(response)) {
      // A proxy may have spread one value over several lines.
      pending += line;
      const value = parseJson(pending);
      if (value === undefined) continue;
      pending = "";
      const failure = ErrorBody.safeParse(value);
      if (failure.success) throw new OllamaError(500, failure.data.error);
      yield value;
    }
    if (pending.trim() !== "") throw new OllamaError(502, "the answer is not JSON");
  };
}

async function* readLines({ body }: Response): AsyncGenerator<string> {
  let rest = "";
  for await (const text of body?.pipeThrough(new TextDecoderStream()) ?? []) {
    const lines = text.split("\n");
    lines[0] = rest + lines[0];
    rest = lines.pop() ?? "";
    yield* lines;
  }
  yield rest;
}

interface Target {
  address: string;
  model: string;
  contextWindow: number;
}

const OVERFLOW =
  /exceeds? (the )?(available |maximum |max )?context|context (length|size|window) exceeded|prompt (is )?(too long|longer than)/i;

/** Says what went wrong, and the command that mends it. */
export function explainFailure(error: unknown, { address, model, contextWindow }: Target): Answer<never> {
  const stop = (message: string): Answer<never> => turnedAway("unavailable", "never", message);
  if (!(error instanceof OllamaError)) {
    if (hasCode(error, ["ECONNREFUSED", "ENOTFOUND"])) {
      return stop(`Ollama is not running at ${address}. Start it with \`ollama serve\`, or set OLLAMA_HOST.`);
    }
    const message = `The connection to Ollama at ${address} failed (${messageOf(error)}). See the server's log.`;
    return turnedAway("unavailable", "later", message);
  }

  const { status, message } = error;
  if (OVERFLOW.test(message)) return tooLong(model, contextWindow);
  if (status === 404 && /model/i.test(message))
    return stop(`Ollama does not have ${model}. Run \`ollama pull ${model}\`.`);
  if (status === 404) return stop(`${address} does not answer as Ollama does. Check baseURL and OLLAMA_HOST.`);
  if (status === 401)
    return stop(
      `Ollama needs an account for ${model}. Run \`ollama signin\`, set OLLAMA_API_KEY, or use a local model.`,
    );
  if (/more system memory|out of memory/i.test(message)) {
    return stop(`Ollama cannot load ${model}: ${message}. Lower contextWindow, or use a smaller model.`);
  }
  const retry = status >= 500 || status === 429 ? "later" : "no";
  return turnedAway("unavailable", retry, `Ollama answered ${status} for ${model}: ${message}. See the server's log.`);
}

function hasCode(error: unknown, codes: string[]): boolean {
  if (!(error instanceof Error)) return false;
  return ("code" in error && codes.includes(String(error.code))) || hasCode(error.cause, codes);
}
