import * as z from "zod";
import type { ModelProfile } from "../../../ports/model.ts";
import type { OnProgress } from "../../../core/report.ts";
import { byteLength, modelTokens } from "../../../core/tokens.ts";
import type { Settings } from "../../../settings/settings.ts";
import { mergeBody } from "../custom.ts";
import { userMessage, type Answer, type Call } from "../endpoint.ts";
import { cutOff, tooLong, boundedSchema, startPace, TYPICAL_REPLY_TOKENS } from "../local.ts";
import { OllamaError, type Post } from "./client.ts";

/** No tokenizer packs code this tightly, so a count below it means that part of the prompt was dropped. */
const IMPLAUSIBLE_BYTES_PER_TOKEN = 8;

const Part = z.object({
  message: z.object({ content: z.string().nullish() }).nullish(),
  done: z.boolean().nullish(),
  done_reason: z.string().nullish(),
  prompt_eval_count: z.number().nullish(),
  eval_count: z.number().nullish(),
});
type Part = z.infer<typeof Part>;

export async function chat(
  post: Post,
  call: Call,
  profile: ModelProfile,
  { effort, extraBody }: Pick<Settings, "effort" | "extraBody">,
  onProgress: OnProgress | undefined,
): Promise<Answer<string>> {
  const { contextWindow } = profile;
  const promptBytes = byteLength(call.system) + byteLength(userMessage(call));
  // Older servers ignore `truncate`, hence a check before the call and another after it.
  if (modelTokens(promptBytes) > contextWindow) return tooLong(call.model, contextWindow);

  const think = effort === "none" ? false : effort === "minimal" ? "low" : effort === "xhigh" ? "high" : effort;
  const body = mergeBody({ ...chatRequest(call, profile), ...(effort && { think }) }, extraBody);
  const { text, last } = await readReply(post("chat", body, call.signal), call, onProgress);
  const tokens = { inputTokens: last.prompt_eval_count ?? 0, outputTokens: last.eval_count ?? 0 };
  const filledWindow = tokens.inputTokens + tokens.outputTokens >= contextWindow;
  const lostPrompt =
    promptBytes > contextWindow &&
    tokens.inputTokens > 0 &&
    tokens.inputTokens < promptBytes / IMPLAUSIBLE_BYTES_PER_TOKEN;

  if (filledWindow || lostPrompt) return { ...tooLong(call.model, contextWindow), tokens };
  if (last.done_reason === "length") return { ...cutOff(call.model, tokens.outputTokens), tokens };
  return { ok: true, value: text, tokens: typeof last.eval_count === "number" ? tokens : undefined };
}

function chatRequest(call: Call, { small, contextWindow }: ModelProfile): object {
  const { jsonSchema } = call.format;
  // Cloud models ignore `format`, so they are told the schema instead.
  const system = small
    ? call.system
    : `${call.system}\n\nReply with JSON of this schema:\n${JSON.stringify(jsonSchema)}`;
  return {
    model: call.model,
    messages: [
      { role: "system", content: system },
      { role: "user", content: userMessage(call) },
    ],
    stream: true,
    format: small ? boundedSchema(jsonSchema) : jsonSchema,
    // Thinking counts as output, and a small window has no room for it.
    ...(small && { think: false }),
    truncate: false,
    shift: false,
    // One window for every call: another `num_ctx` makes Ollama load the model again.
    options: { num_ctx: contextWindow, num_predict: call.maxOutputTokens, ...(small && { temperature: 0 }) },
  };
}

async function readReply(
  parts: AsyncIterable<unknown>,
  { onActivity }: Call,
  onProgress: OnProgress | undefined,
): Promise<{ text: string; last: Part }> {
  let text = "";
  let laterParts = 0;
  let pace: ((doneTokens: number) => void) | undefined;
  for await (const value of parts) {
    onActivity();
    const part = Part.safeParse(value).data ?? {};
    text += part.message?.content ?? "";
    if (part.done) return { text, last: part };
    // A part is a token. The clock starts at the first, since the wait for it is spent on the prompt.
    if (pace) pace(++laterParts);
    else pace = startPace("writing", TYPICAL_REPLY_TOKENS, onProgress);
  }
  throw new OllamaError(502, "the reply broke off before its end");
}
