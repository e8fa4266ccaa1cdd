import { allowOnly, checkSchema, demand, halves, KEY, sse, TOKENS } from "./server.ts";

export const anthropic = {
  root: "/v1",
  read({ path, headers, body }) {
    demand(path === "/v1/messages", "Not found", 404);
    demand(headers["x-api-key"] === KEY || headers.authorization === `Bearer ${KEY}`, "invalid x-api-key", 401);
    demand(["2023-06-01", "2026-10-21"].includes(headers["anthropic-version"]), "anthropic-version is required");
    // This also refuses sampling values, a forced tool and a top-level cache mark.
    allowOnly(body, ["model", "max_tokens", "system", "messages", "output_config", "stream", "metadata"]);
    demand(body.max_tokens > 0 && body.max_tokens <= 128_000, "max_tokens: out of range");
    demand(body.messages.at(-1).role === "user", "This model does not support prefill");
    if (body.output_config?.format) checkSchema(body.output_config.format.schema);

    const blocks = [...body.system, ...body.messages.flatMap(({ content }) => content)];
    const parts = blocks.map((block) => ({ text: block.text, marked: block.cache_control?.type === "ephemeral" }));
    demand(parts.filter(({ marked }) => marked).length <= 4, "At most 4 blocks may have a mark");
    return {
      model: body.model,
      limit: body.max_tokens,
      schema: body.output_config?.format?.schema,
      parts,
      streamed: body.stream,
    };
  },
  write: (text, stop, { model }) => ({
    id: "msg_1",
    type: "message",
    role: "assistant",
    model,
    content: [
      { type: "thinking", thinking: 'Perhaps {"answer":"no, and at some length"}', signature: "s" },
      { type: "text", text },
    ],
    stop_reason: { end: "end_turn", length: "max_tokens", refusal: "refusal" }[stop],
    stop_details: stop === "refusal" ? { type: "refusal", category: "cyber", explanation: "Looks risky." } : null,
    usage: {
      input_tokens: TOKENS.plain,
      cache_read_input_tokens: TOKENS.cacheRead,
      cache_creation_input_tokens: TOKENS.cacheWrite,
      output_tokens: TOKENS.output,
    },
  }),
  stream: ({ content, stop_reason, stop_details, usage, ...message }) =>
    sse([
      { type: "message_start", message: { ...message, content: [], usage: { ...usage, output_tokens: 1 } } },
      { type: "ping" },
      ...content.flatMap((block, index) => [
        { type: "content_block_start", index, content_block: { type: block.type, [block.type]: "" } },
        ...halves(block[block.type]).map((half) => ({
          type: "content_block_delta",
          index,
          delta: { type: `${block.type}_delta`, [block.type]: half },
        })),
        { type: "content_block_stop", index },
      ]),
      { type: "message_delta", delta: { stop_reason, stop_details }, usage: { output_tokens: usage.output_tokens } },
      { type: "message_stop" },
    ]),
  writeError: (message) => ({ type: "error", error: { type: "invalid_request_error", message } }),
};
