import { allowOnly, checkSchema, demand, halves, KEY, sse, TOKENS } from "./server.ts";

const THOUGHT_TOKENS = 20;

export const google = {
  root: "/v1beta",
  read({ path, headers, body }) {
    const [, model, method] = /^\/v1beta\/models\/(.+):([\w?=]+)$/.exec(path) ?? [];
    demand(headers["x-goog-api-key"] === KEY, "API key not valid. Please pass a valid API key.");
    if (method === "batchEmbedContents") {
      demand(body.requests.length <= 100, "At most 100 requests can be in one batch");
      return { model, texts: body.requests.map(({ content }) => content.parts[0].text) };
    }
    const streamed = method === "streamGenerateContent?alt=sse";
    demand(streamed || method === "generateContent", "Not found", 404);
    allowOnly(body, ["contents", "systemInstruction", "generationConfig", "store", "serviceTier", "metadata"]);
    allowOnly(body.generationConfig, ["maxOutputTokens", "responseMimeType", "responseJsonSchema", "thinkingConfig"]);
    const { maxOutputTokens: limit, responseMimeType, responseJsonSchema: schema } = body.generationConfig;
    if (schema) checkSchema(schema);
    demand(!schema || responseMimeType === "application/json", "A schema needs its MIME type");
    const parts = [body.systemInstruction, ...body.contents].flatMap((content) => content.parts);
    return { model, limit, schema, streamed, parts: parts.map(({ text }) => ({ text, marked: false })) };
  },
  write: (text, stop) => ({
    ...(stop === "refusal"
      ? { promptFeedback: { blockReason: "SAFETY" } }
      : {
          candidates: [
            { content: { role: "model", parts: [{ text }] }, finishReason: stop === "length" ? "MAX_TOKENS" : "STOP" },
          ],
        }),
    usageMetadata: {
      promptTokenCount: TOKENS.plain + TOKENS.cacheRead + TOKENS.cacheWrite,
      cachedContentTokenCount: TOKENS.cacheRead,
      candidatesTokenCount: TOKENS.output - THOUGHT_TOKENS,
      thoughtsTokenCount: THOUGHT_TOKENS,
    },
  }),
  stream: ({ candidates: [{ content, finishReason } = {}] = [], ...rest }) =>
    sse([
      ...(content ? halves(content.parts[0].text) : []).map((text) => ({
        candidates: [{ content: { parts: [{ text }] } }],
      })),
      ...(content ? [{ candidates: [{ finishReason }] }] : []),
      rest,
    ]),
  writeVectors: (vectors) => ({ embeddings: vectors.map((values) => ({ values })) }),
  writeError: (message) => ({ error: { code: 400, message, status: "INVALID_ARGUMENT" } }),
};
