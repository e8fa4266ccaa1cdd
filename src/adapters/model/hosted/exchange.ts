import { isObject, parseJson } from "../../../core/json.ts";
import type { Setup } from "./request.ts";

/** Far more than any stream or batch of vectors; it stops a server that never ends its answer. */
const MAX_BODY_BYTES = 64 * 1024 * 1024;

export interface Route {
  fetch: typeof fetch;
  /** Added to every request, as `headers` are. */
  query: URLSearchParams;
  headers: Record<string, string>;
  reshape?: Setup["reshape"];
  onActivity?: () => void;
}

export interface Received {
  path: string;
  status: number;
  headers: Headers;
  bytes: Uint8Array<ArrayBuffer>;
  text: string;
  /** Told by the answer itself: servers stream unasked, and answer a streamed request whole. */
  isStream: boolean;
  /** The JSON of each event of a stream, or of the whole answer. Undefined stands for JSON that is broken. */
  events: unknown[];
}

export interface Outcome {
  received?: Received;
  networkError?: unknown;
  /** Why the SDK sent nothing, if it did not. */
  thrown?: unknown;
}

/**
 * Lets the SDK make one request, and keeps the answer from it. Each SDK words failures its own way and drops some
 * details, so they are judged from what the server really sent.
 */
export async function exchange(
  route: Route,
  request: (fetch: typeof globalThis.fetch) => PromiseLike<unknown>,
): Promise<Outcome> {
  const outcome: Outcome = {};
  try {
    await request(async (input, init) => {
      try {
        outcome.received = await send(route, new URL(input instanceof Request ? input.url : input), init);
      } catch (error) {
        outcome.networkError = error;
      }
      throw new Error("The answer is read later.");
    });
  } catch (error) {
    outcome.thrown = error;
  }
  return outcome;
}

/** A `fetch` that sends nothing, and gives the SDK an answer to read. */
export function replay({ bytes, status }: Received): typeof fetch {
  return async () => new Response(bytes, { status });
}

async function send(route: Route, url: URL, init: RequestInit = {}): Promise<Received> {
  for (const [name, value] of route.query) url.searchParams.set(name, value);
  const json = route.reshape && typeof init.body === "string" ? parseJson(init.body) : undefined;
  const response = await route.fetch(url, {
    ...init,
    headers: { ...Object.fromEntries(new Headers(init.headers)), ...route.headers },
    body: isObject(json) ? JSON.stringify(route.reshape?.(json)) : init.body,
  });

  route.onActivity?.();
  const chunks: Uint8Array[] = [];
  let length = 0;
  for await (const chunk of (response.body ?? []) as AsyncIterable<Uint8Array>) {
    route.onActivity?.();
    length += chunk.length;
    if (length > MAX_BODY_BYTES) throw new Error("the answer is far too large");
    chunks.push(chunk);
  }

  const { status, headers } = response;
  const bytes = Buffer.concat(chunks);
  const text = new TextDecoder().decode(bytes);
  const whole = parseJson(text);
  const isStream = whole === undefined;
  return { path: url.pathname, status, headers, bytes, text, isStream, events: isStream ? eventsIn(text) : [whole] };
}

/** An event may span several `data` lines, and some servers leave out the blank line between events. */
function eventsIn(stream: string): unknown[] {
  return stream.split(/\r?\n\r?\n/).flatMap((block) => {
    const lines = block
      .split(/\r?\n/)
      .flatMap((line) => (line.startsWith("data:") ? [line.slice("data:".length).trim()] : []));
    return parseJson(lines.join("\n")) ?? lines.filter((line) => line.startsWith("{")).map(parseJson);
  });
}
