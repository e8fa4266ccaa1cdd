import type { IncomingMessage } from "node:http";
import { pipeline, type Readable } from "node:stream";

export interface Outgoing {
  url: URL;
  method: string;
  headers: Record<string, string>;
  body: Buffer | undefined;
  signal: AbortSignal | undefined;
}

interface Incoming {
  status: number;
  statusText: string;
  headers: IncomingMessage["headers"];
  body: Readable;
}

const KEEP_ALIVE_MS = 60_000;
const BODILESS_STATUSES = new Set([204, 205, 304]);
const DEFAULT_HEADERS = { accept: "*/*", "user-agent": "reticle" };

/** One request, with no redirect followed and no time limit. It fails in the ways that `fetch` does. */
export async function sendOnce(outgoing: Outgoing, proxy: URL | undefined): Promise<Response> {
  const request = { ...outgoing, headers: { ...DEFAULT_HEADERS, ...outgoing.headers } };
  try {
    outgoing.signal?.throwIfAborted();
    return await toResponse(await (proxy ? sendThrough(proxy, request) : sendDirectly(request)), outgoing);
  } catch (error) {
    outgoing.signal?.throwIfAborted();
    throw new TypeError("fetch failed", { cause: error });
  }
}

/** Node's own client: loading undici for this would take longer than starting Node does. */
async function sendDirectly({ url, method, headers, body, signal }: Outgoing): Promise<Incoming> {
  const { request } = url.protocol === "https:" ? await import("node:https") : await import("node:http");
  const length = body && { "content-length": String(body.length) };
  const message = await new Promise<IncomingMessage>((resolve, reject) => {
    request(url, { method, headers: { ...headers, ...length }, signal }, resolve)
      // A NAT drops a connection that is silent for a few minutes, as one is while a model thinks.
      .on("socket", (socket) => socket.setKeepAlive(true, KEEP_ALIVE_MS))
      .on("error", reject)
      .end(body);
  });
  const { statusCode = 0, statusMessage = "" } = message;
  return { status: statusCode, statusText: statusMessage, headers: message.headers, body: message };
}

async function sendThrough(proxy: URL, { url, method, headers, body, signal }: Outgoing): Promise<Incoming> {
  // Once bundled, a CommonJS package has only its default export.
  const { ProxyAgent, request } = (await import("undici")).default;
  // Many proxies allow tunnels to port 443 only, so plain HTTP is forwarded instead.
  const dispatcher = new ProxyAgent({ uri: proxy.href, proxyTunnel: false });
  try {
    const reply = await request(url, { dispatcher, method, headers, body, signal, headersTimeout: 0, bodyTimeout: 0 });
    return { status: reply.statusCode, statusText: reply.statusText, headers: reply.headers, body: reply.body };
  } finally {
    // It closes once the body has been read.
    dispatcher.close().catch(() => {});
  }
}

async function toResponse(incoming: Incoming, { url, method }: Outgoing): Promise<Response> {
  const headers = new Headers();
  for (const [name, values = []] of Object.entries(incoming.headers)) {
    for (const value of [values].flat()) headers.append(name, value);
  }

  const bodiless = method === "HEAD" || BODILESS_STATUSES.has(incoming.status);
  if (bodiless) incoming.body.resume();
  const body = bodiless ? null : toWebStream(await decompressed(incoming.body, headers.get("content-encoding")));
  const response = new Response(body, { status: incoming.status, statusText: incoming.statusText, headers });
  return Object.defineProperty(response, "url", { value: url.href });
}

async function decompressed(body: Readable, encoding: string | null): Promise<Readable> {
  if (encoding === null || !/^(gzip|deflate|br)$/i.test(encoding)) return body;
  const zlib = await import("node:zlib");
  // An error reaches the reader through the last stream.
  return pipeline(body, encoding.toLowerCase() === "br" ? zlib.createBrotliDecompress() : zlib.createUnzip(), () => {});
}

/** `Readable.toWeb` can throw an uncatchable error when a stream is cancelled while data arrives. */
function toWebStream(body: Readable): ReadableStream<Uint8Array> {
  const chunks: AsyncIterator<Uint8Array, undefined> = body.on("error", () => {})[Symbol.asyncIterator]();
  return new ReadableStream({
    async pull(controller) {
      const { done, value } = await chunks.next();
      if (done) controller.close();
      else controller.enqueue(value);
    },
    cancel: () => void body.destroy(),
  });
}
