import { allowOnly, checkSchema, demand, KEY, TOKENS } from "./server.ts";

const INPUT_TOKENS = TOKENS.plain + TOKENS.cacheRead + TOKENS.cacheWrite;
const CACHE_TOKENS = { cached_tokens: TOKENS.cacheRead, cache_write_tokens: TOKENS.cacheWrite };
const OPENAI_FIELDS = ["store", "prompt_cache_key", "prompt_cache_options"];

function partsOf(messages, mark) {
  for (const message of messages) allowOnly(message, ["role", "content", "type"]);
  return messages
    .flatMap(({ content }) => (Array.isArray(content) ? content : [{ text: content }]))
    .map((part) => ({ text: part.text, marked: part[mark] !== undefined }));
}

function chat({ root, fields, mark = "", keyOf = (headers) => headers.authorization?.replace("Bearer ", "") }) {
  return {
    root,
    read({ path, headers, body }) {
      const key = keyOf(headers) ?? "";
      demand(key === KEY, `Incorrect API key provided: ${key.slice(0, 7)}*****${key.slice(-4)}.`, 401);
      if (path === `${root}/embeddings`) return { model: body.model, texts: body.input };
      demand(path === `${root}/chat/completions`, "Not found", 404);
      allowOnly(body, ["model", "messages", "response_format", ...fields]);
      const schema = body.response_format?.json_schema.schema;
      if (schema) checkSchema(schema);
      const limit = body.max_tokens ?? body.max_completion_tokens;
      return { model: body.model, limit, schema, parts: partsOf(body.messages, mark) };
    },
    write: (text, stop, { model }): unknown => ({
      id: "chatcmpl-1",
      created: 1,
      model,
      choices: [
        {
          index: 0,
          message: {
            role: "assistant",
            ...(stop === "refusal" ? { content: null, refusal: "No." } : { content: text }),
          },
          finish_reason: stop === "length" ? "length" : "stop",
        },
      ],
      usage: { prompt_tokens: INPUT_TOKENS, completion_tokens: TOKENS.output, prompt_tokens_details: CACHE_TOKENS },
    }),
    writeVectors: (vectors) => ({
      data: vectors.map((embedding, index) => ({ embedding, index })),
      usage: { prompt_tokens: vectors.length },
    }),
    writeError: (message) => ({ error: { message, type: "invalid_request_error" } }),
  };
}

const openaiStyle = { fields: ["max_completion_tokens", ...OPENAI_FIELDS], mark: "prompt_cache_breakpoint" };

export const openai = chat({ root: "/v1", ...openaiStyle });
export const azure = chat({ root: "/openai/v1", ...openaiStyle, keyOf: (headers) => headers["api-key"] });
export const openrouter = chat({
  root: "/api/v1",
  fields: ["max_tokens", "provider", "plugins"],
  mark: "cache_control",
});
export const compatible = chat({ root: "/v1", fields: ["max_tokens"] });

/** OpenAI, for a model that it serves on the Responses route alone. */
export const openaiResponses = {
  ...openai,
  read({ path, body }) {
    demand(
      path === "/v1/responses",
      "This model is only supported in v1/responses and not in v1/chat/completions.",
      404,
    );
    allowOnly(body, ["model", "input", "text", "max_output_tokens", "include", ...OPENAI_FIELDS]);
    checkSchema(body.text.format.schema);
    return { model: body.model, schema: body.text.format.schema, parts: partsOf(body.input, openaiStyle.mark) };
  },
  write: (text, _stop, { model }) => ({
    id: "resp_1",
    created_at: 1,
    model,
    output: [
      { type: "message", id: "m", role: "assistant", content: [{ type: "output_text", text, annotations: [] }] },
    ],
    usage: { input_tokens: INPUT_TOKENS, input_tokens_details: CACHE_TOKENS, output_tokens: TOKENS.output },
  }),
};
