import { allowOnly, checkSchema, demand, halves, KEY, sse, TOKENS } from "./server.ts";

const INPUT_TOKENS = TOKENS.plain + TOKENS.cacheRead + TOKENS.cacheWrite;
const CACHE_TOKENS = { cached_tokens: TOKENS.cacheRead, cache_write_tokens: TOKENS.cacheWrite };
const OPENAI_FIELDS = ["store", "prompt_cache_key", "prompt_cache_options", "service_tier"];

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
      allowOnly(body, ["model", "messages", "response_format", "stream", "stream_options", "metadata", ...fields]);
      demand(!body.stream_options || body.stream, "stream_options needs stream");
      const schema = body.response_format?.json_schema.schema;
      if (schema) checkSchema(schema);
      const limit = body.max_tokens ?? body.max_completion_tokens;
      return { model: body.model, limit, schema, parts: partsOf(body.messages, mark), streamed: body.stream };
    },
    write: (text, stop, { model, body }): unknown => ({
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
      usage:
        !body.stream || body.stream_options?.include_usage
          ? { prompt_tokens: INPUT_TOKENS, completion_tokens: TOKENS.output, prompt_tokens_details: CACHE_TOKENS }
          : null,
    }),
    stream: ({ choices: [{ message, finish_reason }], usage }) => [
      ...sse(halves(message.content ?? "").map((content) => ({ choices: [{ delta: { content } }], usage: null }))),
      sse([{ choices: [{ delta: { refusal: message.refusal }, finish_reason }] }, { choices: [], usage }]).join(""),
      "data: [DONE]\n\n",
    ],
    writeVectors: (vectors) => ({
      data: vectors.map((embedding, index) => ({ embedding, index })),
      usage: { prompt_tokens: vectors.length },
    }),
    writeError: (message) => ({ error: { message, type: "invalid_request_error" } }),
  };
}

const openaiStyle = {
  fields: ["max_completion_tokens", "reasoning_effort", ...OPENAI_FIELDS],
  mark: "prompt_cache_breakpoint",
};

export const openai = chat({ root: "/v1", ...openaiStyle });
export const azure = chat({ root: "/openai/v1", ...openaiStyle, keyOf: (headers) => headers["api-key"] });
export const openrouter = chat({
  root: "/api/v1",
  fields: ["max_tokens", "provider", "plugins", "reasoning"],
  mark: "cache_control",
});
export const compatible = chat({ root: "/v1", fields: ["max_tokens", "reasoning_effort"] });

/** OpenAI, for a model that it serves on the Responses route alone. */
export const openaiResponses = {
  ...openai,
  read({ path, body }) {
    demand(
      path === "/v1/responses",
      "This model is only supported in v1/responses and not in v1/chat/completions.",
      404,
    );
    allowOnly(body, ["model", "input", "text", "max_output_tokens", "include", "stream", ...OPENAI_FIELDS]);
    checkSchema(body.text.format.schema);
    return {
      model: body.model,
      schema: body.text.format.schema,
      parts: partsOf(body.input, openaiStyle.mark),
      streamed: body.stream,
    };
  },
  stream: (response) =>
    sse([
      { type: "response.output_item.added", output_index: 0, item: { type: "message", id: "m" } },
      { type: "response.output_text.delta", item_id: "m", delta: response.output[0].content[0].text },
      { type: "response.completed", response },
    ]),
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
