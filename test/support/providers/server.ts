import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { onTestFinished } from "vitest";

export const KEY = "sk-Zq81mXw4Tr7Lp02Vb6Nc";

/** Every fake reports these counts, each in its provider's notation. `plain` is input that met no cache. */
export const TOKENS = { plain: 700, cacheRead: 2000, cacheWrite: 300, output: 50 };

class Rejection extends Error {
  status: number;
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export function demand(condition, message, status = 400) {
  if (!condition) throw new Rejection(status, message);
}

export function allowOnly(object, names: string[]) {
  for (const name of Object.keys(object)) demand(names.includes(name), `Unrecognized request argument: ${name}`);
}

/** The subset of JSON Schema that strict structured output takes. */
export function checkSchema(schema) {
  demand(schema?.type === "object", "The root of the schema must be an object");
  const visit = (node) => {
    for (const keyword of ["minimum", "maximum", "minLength", "maxLength", "oneOf", "not", "$ref", "const"]) {
      demand(!(keyword in node), `Keyword ${keyword} is not supported`);
    }
    if (node.properties) {
      demand(node.additionalProperties === false, "additionalProperties must be false");
      const isRequired = (name) => node.required?.includes(name);
      demand(Object.keys(node.properties).every(isRequired), "Every property must be required");
    }
    [...Object.values(node.properties ?? {}), ...(node.anyOf ?? []), node.items].filter(Boolean).forEach(visit);
  };
  visit(schema);
}

export const sse = (events) => events.map((event) => `data: ${JSON.stringify(event)}\n\n`);
export const halves = (text) => [text.slice(0, 5), text.slice(5)];

export const vectorOf = (text) => [text.length, 1];

/**
 * Serves one provider's protocol on loopback. `protocol.read` checks a request as the real service does and gives
 * `{ model, schema, limit, parts: [{ text, marked }], streamed }`, or `{ texts }` for embeddings. `protocol.write` words the answer,
 * and `protocol.stream` cuts that into chunks. `whole` ignores a request to stream; `broken` leaves off a stream's end.
 * `script` holds the next answers: `{ text?, stop?: "end" | "length" | "refusal" }` or `{ status, body, headers? }`.
 */
export async function startProvider(protocol, script: Record<string, unknown>[] = []) {
  const calls: Record<string, unknown>[] = [];
  const server = createServer(async (request, response) => {
    const send = (status, body, headers = {}) =>
      response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(body));
    const incoming = { path: decodeURIComponent(request.url!), headers: request.headers, body: await json(request) };
    try {
      const call = { ...incoming, ...protocol.read(incoming) };
      calls.push(call);
      const { status, body, headers, text = '{"answer":"yes"}', stop = "end", whole, broken } = script.shift() ?? {};
      if (status) send(status, body, headers);
      else if (call.texts) send(200, protocol.writeVectors(call.texts.map(vectorOf)));
      else if (whole || !call.streamed) send(200, protocol.write(text, stop, call));
      else {
        const chunks = protocol.stream(protocol.write(text, stop, call));
        response.writeHead(200, { "content-type": protocol.streamType ?? "text/event-stream" });
        for (const chunk of broken ? chunks.slice(0, -2) : chunks) response.write(chunk);
        response.end();
      }
    } catch (error) {
      calls.push({ ...incoming, rejected: true });
      send(error instanceof Rejection ? error.status : 500, protocol.writeError((error as Error).message));
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return { calls, baseURL: `http://127.0.0.1:${(server.address() as AddressInfo).port}${protocol.root}` };
}
