import { allowOnly, checkSchema, demand, KEY, TOKENS } from "./server.ts";

export const ACCESS_KEY_ID = "TESTACCESSID";
const SIGNED = new RegExp(
  `^AWS4-HMAC-SHA256 Credential=${ACCESS_KEY_ID}/\\d{8}/[\\w-]+/bedrock/aws4_request, .*Signature=`,
);

export const bedrock = {
  root: "",
  read({ path, headers, body }) {
    const [, model, method] = /^\/model\/(.+)\/(\w+)$/.exec(path) ?? [];
    const isKnown = headers.authorization === `Bearer ${KEY}` || SIGNED.test(headers.authorization);
    demand(isKnown, "The security token included in the request is invalid.", 403);
    if (method === "invoke") return { model, texts: [body.inputText] };
    demand(method === "converse", "Not found", 404);
    allowOnly(body, ["system", "messages", "inferenceConfig", "outputConfig", "additionalModelResponseFieldPaths"]);
    allowOnly(body.inferenceConfig, ["maxTokens"]);
    const schema = body.outputConfig && JSON.parse(body.outputConfig.textFormat.structure.jsonSchema.schema);
    if (schema) checkSchema(schema);

    const blocks = [...body.system, ...body.messages.flatMap(({ content }) => content)];
    const parts = blocks.flatMap(({ text }, index) =>
      text ? [{ text, marked: !!blocks[index + 1]?.cachePoint }] : [],
    );
    return { model, limit: body.inferenceConfig.maxTokens, schema, parts };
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
  writeVectors: ([embedding]) => ({ embedding, inputTextTokenCount: 1 }),
  writeError: (message) => ({ message }),
};
