import { messageOf } from "../../../core/error.ts";
import type { Answer } from "../endpoint.ts";
import { tooLong, turnedAway } from "../local/answers.ts";
import { OllamaError } from "./client.ts";

interface Attempt {
  address: string;
  model: string;
  contextWindow: number;
}

const OVERFLOW =
  /exceeds? (the )?(available |maximum |max )?context|context (length|size|window) exceeded|prompt (is )?(too long|longer than)/i;

/** Says what went wrong, and the command that mends it. */
export function explainFailure(error: unknown, { address, model, contextWindow }: Attempt): Answer<never> {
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
  if (status === 401) return stop(`Ollama needs an account for ${model}. Run \`ollama signin\`, or use a local model.`);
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
