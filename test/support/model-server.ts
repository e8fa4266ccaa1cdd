import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { onTestFinished } from "vitest";

export const NO_FINDINGS = { summary: "A small change.", findings: [] };
export const CONFIRMED = {
  explanation: "It holds.",
  lookups: [],
  grounded: true,
  impactConfirmed: true,
  fixValid: true,
};
export const REFUTED = { ...CONFIRMED, explanation: "A guard prevents it.", grounded: false };

/** A finder's candidate; `path` and `quote` decide its place. */
export function candidate(fields) {
  return {
    side: "RIGHT",
    startLine: 1,
    endLine: 1,
    title: "The value can be null here",
    message: "It is null for unknown users, so this throws. Check it first.",
    rule: "null-dereference",
    category: "correctness",
    severity: "high",
    confidence: 0.9,
    suggestion: null,
    evidence: [],
    lookups: [],
    ...fields,
  };
}

export function found(...candidates) {
  return { ...NO_FINDINGS, findings: candidates.map(candidate) };
}

/** What a handler returns to decide more than the reply's text. */
export class Raw {
  constructor(fields: { status?; headers?; body?; content?; finishReason?; usage? }) {
    Object.assign(this, fields);
  }
}

/**
 * An OpenAI-compatible server on loopback. Handlers are named for the request's schema: `find`, `verify`, `recheck`,
 * `summarise`, `judge`. Each is a reply, or a function of the call that gives one. A call without a handler fails
 * the test, except that `rank` then ranks nothing.
 */
export async function startModelServer(handlers = {}, { onFinished = onTestFinished } = {}) {
  const calls: any[] = [];
  const problems: unknown[] = [];

  const server = createServer(async (request, response) => {
    try {
      if (request.url !== "/v1/chat/completions") throw new Error(`Unexpected request: ${request.url}`);
      const call = readCall(await json(request), request.headers);
      calls.push(call);
      const handler = handlers[call.kind] ?? (call.kind === "rank" ? { ranking: [] } : undefined);
      if (handler === undefined) throw new Error(`Unexpected ${call.kind} call`);
      respond(response, call, typeof handler === "function" ? await handler(call) : handler);
    } catch (error) {
      if (!request.readableAborted) problems.push(error);
      response.writeHead(500).end();
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onFinished(() => {
    server.closeAllConnections();
    server.close();
    if (problems.length > 0) throw problems[0];
  });

  const baseURL = `http://127.0.0.1:${(server.address() as any).port}/v1`;
  return {
    baseURL,
    calls,
    handlers,
    callsOf: (kind) => calls.filter((call) => call.kind === kind),
    settings: { provider: "openai-compatible" as const, baseURL, models: { review: "finder", verify: "verifier" } },
    flags: ["--provider", "openai-compatible", "--base-url", baseURL, "--model", "finder"],
  };
}

function readCall(body, headers) {
  const textOf = (role) =>
    body.messages
      .filter((message) => message.role === role)
      .flatMap(({ content }) => (Array.isArray(content) ? content.map((part) => part.text) : [content]))
      .join("\n");
  const kind = body.response_format?.json_schema?.name;
  return { kind, model: body.model, system: textOf("system"), user: textOf("user"), body, headers };
}

function respond(response, call, reply) {
  const raw: any =
    reply instanceof Raw ? reply : { content: typeof reply === "string" ? reply : JSON.stringify(reply) };
  if (raw.status) {
    response.writeHead(raw.status, { "content-type": "application/json", ...raw.headers });
    return response.end(JSON.stringify(raw.body ?? { error: { message: `Status ${raw.status}` } }));
  }

  const tokens = (text) => Math.ceil(Buffer.byteLength(text) / 4);
  const limit = call.body.max_tokens ?? call.body.max_completion_tokens ?? Infinity;
  const usage = raw.usage ?? {
    prompt_tokens: tokens(call.system + call.user),
    completion_tokens: Math.min(tokens(raw.content), limit),
  };
  const { stream } = call.body;
  const message = { role: "assistant", content: raw.content };
  const choice = { index: 0, finish_reason: raw.finishReason ?? "stop", [stream ? "delta" : "message"]: message };
  const completion = JSON.stringify({ id: "reply", created: 0, model: call.model, choices: [choice], usage });
  response.writeHead(200, { "content-type": stream ? "text/event-stream" : "application/json" });
  return response.end(stream ? `data: ${completion}\n\ndata: [DONE]\n\n` : completion);
}
