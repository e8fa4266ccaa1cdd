import { crc32 } from "node:zlib";
import { allowOnly, checkSchema, demand, halves, KEY, TOKENS } from "./server.ts";

export const ACCESS_KEY_ID = "TESTACCESSID";
const SIGNED = new RegExp(
  `^AWS4-HMAC-SHA256 Credential=${ACCESS_KEY_ID}/\\d{8}/[\\w-]+/bedrock/aws4_request, .*Signature=`,
);

/** One message of AWS's binary event stream. */
function frame(type, payload) {
  const int = (value) => Buffer.from(value.toString(16).padStart(8, "0"), "hex");
  const withChecksum = (...parts) => Buffer.concat([...parts, int(crc32(Buffer.concat(parts)))]);
  const header = (name, value) =>
    String.fromCharCode(name.length) + name + String.fromCharCode(7, 0, value.length) + value;
  const headers = Buffer.from(header(":message-type", "event") + header(":event-type", type));
  const body = Buffer.from(JSON.stringify(payload));
  return withChecksum(withChecksum(int(16 + headers.length + body.length), int(headers.length)), headers, body);
}

export const bedrock = {
  root: "",
  read({ path, headers, body }) {
    const [, model, method] = /^\/model\/(.+)\/([\w-]+)$/.exec(path) ?? [];
    const isKnown = headers.authorization === `Bearer ${KEY}` || SIGNED.test(headers.authorization);
    demand(isKnown, "The security token included in the request is invalid.", 403);
    if (method === "invoke") return { model, texts: [body.inputText] };
    demand(method === "converse" || method === "converse-stream", "Not found", 404);
    allowOnly(body, [
      "system",
      "messages",
      "inferenceConfig",
      "outputConfig",
      "additionalModelResponseFieldPaths",
      "additionalModelRequestFields",
      "metadata",
    ]);
    allowOnly(body.inferenceConfig, ["maxTokens"]);
    const schema = body.outputConfig && JSON.parse(body.outputConfig.textFormat.structure.jsonSchema.schema);
    if (schema) checkSchema(schema);

    const blocks = [...body.system, ...body.messages.flatMap(({ content }) => content)];
    const parts = blocks.flatMap(({ text }, index) =>
      text ? [{ text, marked: !!blocks[index + 1]?.cachePoint }] : [],
    );
    return { model, limit: body.inferenceConfig.maxTokens, schema, parts, streamed: method !== "converse" };
  },
  write: (text, stop) => ({
    output: { message: { role: "assistant", content: [{ text }] } },
    stopReason: { end: "end_turn", length: "max_tokens", refusal: "guardrail_intervened" }[stop],
    usage: {
      inputTokens: TOKENS.plain,
      cacheReadInputTokens: TOKENS.cacheRead,
      cacheWriteInputTokens: TOKENS.cacheWrite,
      outputTokens: TOKENS.output,
      totalTokens: Object.values(TOKENS).reduce((sum, tokens) => sum + tokens),
    },
  }),
  streamType: "application/vnd.amazon.eventstream",
  stream: ({ output, stopReason, usage }) => [
    frame("messageStart", { role: "assistant" }),
    ...halves(output.message.content[0].text).map((text) =>
      frame("contentBlockDelta", { contentBlockIndex: 0, delta: { text } }),
    ),
    frame("contentBlockStop", { contentBlockIndex: 0 }),
    frame("messageStop", { stopReason }),
    frame("metadata", { usage }),
  ],
  writeVectors: ([embedding]) => ({ embedding, inputTextTokenCount: 1 }),
  writeError: (message) => ({ message }),
};
