import { ReticleError } from "../../../core/error.ts";
import type { Environment } from "../../../settings/settings.ts";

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
