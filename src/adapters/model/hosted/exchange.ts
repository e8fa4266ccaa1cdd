import { isObject, parseJson } from "../../../core/json.ts";
import { isEventStream, joinChatStream } from "./chat-stream.ts";
import type { Setup } from "./request.ts";

/** Far more than any reply or batch of vectors; it stops a server that never ends its answer. */
const MAX_BODY_BYTES = 32 * 1024 * 1024;

export interface Received {
  status: number;
  headers: Headers;
  text: string;
  json: unknown;
}

/**
 * One request made by the SDK, seen from below. Each SDK words failures its own way and drops some details, so they are
 * judged from what the server really sent.
 */
export interface Exchange {
  fetch: typeof fetch;
  received: Received | undefined;
  networkError: unknown;
}

export function startExchange(send: typeof fetch, query: string, reshape?: Setup["reshape"]): Exchange {
  const exchange: Exchange = {
    received: undefined,
    networkError: undefined,
    async fetch(input, init) {
      const url = new URL(input instanceof Request ? input.url : input);
      for (const [name, value] of new URLSearchParams(query)) url.searchParams.set(name, value);
      const body = reshape && typeof init?.body === "string" ? parseJson(init.body) : undefined;
      try {
        const response = await send(
          url,
          reshape && isObject(body) ? { ...init, body: JSON.stringify(reshape(body)) } : init,
        );
        const { status, headers } = response;
        const raw = await readBody(response);
        const text = response.ok && isEventStream(raw) ? joinChatStream(raw) : raw;
        exchange.received = { status, headers, text, json: parseJson(text) };
        return new Response(text || null, { status, headers: { "content-type": "application/json" } });
      } catch (error) {
        exchange.networkError = error;
        throw error;
      }
    },
  };
  return exchange;
}

async function readBody(response: Response): Promise<string> {
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of (response.body ?? []) as AsyncIterable<Uint8Array>) {
    bytes += chunk.length;
    if (bytes > MAX_BODY_BYTES) throw new Error("the answer is far too large");
    chunks.push(chunk);
  }
  return new TextDecoder().decode(Buffer.concat(chunks));
}
