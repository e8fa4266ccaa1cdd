import { allowOnly, checkSchema, demand, halves, KEY, sse, TOKENS } from "./server.ts";

export const gateway = {
  root: "/v3/ai",
  read({ path, headers, body }) {
    demand(headers.authorization === `Bearer ${KEY}`, "Authentication failed", 401);
    if (path === "/v3/ai/embedding-model") return { model: headers["ai-model-id"], texts: body.values };
    demand(path === "/v3/ai/language-model", "Not found", 404);
    allowOnly(body, ["prompt", "maxOutputTokens", "responseFormat", "providerOptions", "metadata"]);
    const schema = body.responseFormat?.schema;
    if (schema) checkSchema(schema);
    const parts = body.prompt
      .flatMap((message) => (message.role === "system" ? [{ ...message, text: message.content }] : message.content))
      .map(({ text, providerOptions }) => ({ text, marked: !!providerOptions?.anthropic?.cacheControl }));
    return {
      model: headers["ai-language-model-id"],
      limit: body.maxOutputTokens,
      schema,
      parts,
      streamed: headers["ai-language-model-streaming"] === "true",
    };
  },
  write: (text, stop) => ({
    content: [{ type: "text", text }],
    finishReason: { unified: { end: "stop", length: "length", refusal: "content-filter" }[stop] },
    usage: {
      inputTokens: {
        total: TOKENS.plain + TOKENS.cacheRead + TOKENS.cacheWrite,
        noCache: TOKENS.plain,
        cacheRead: TOKENS.cacheRead,
        cacheWrite: TOKENS.cacheWrite,
      },
      outputTokens: { total: TOKENS.output },
    },
  }),
  stream: ({ content, finishReason, usage }) =>
    sse([
      ...halves(content[0].text).map((delta) => ({ type: "text-delta", id: "0", delta })),
      { type: "text-end", id: "0" },
      { type: "finish", finishReason, usage },
    ]),
  writeVectors: (embeddings) => ({ embeddings, usage: { tokens: embeddings.length } }),
  writeError: (message) => ({ error: { message, type: "invalid_request_error" } }),
};
