import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { open, question } from "../../../../test/support/providers/question.ts";

const event = (choice, rest = {}) => `data: ${JSON.stringify({ choices: choice ? [choice] : [], ...rest })}\r\n\r\n`;
const delta = (content) => event({ delta: { content } });

async function askOnce(handle, { closed = false, ...settings } = {}) {
  const server = createServer((request, response) => request.resume().on("end", () => handle(response)));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const baseURL = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`;
  if (closed) server.close();
  else onTestFinished(() => server.close().closeAllConnections());
  const models = await open({
    baseURL,
    models: { review: "m" },
    modelPrices: { m: { input: 1, output: 1 } },
    ...settings,
  });
  return models.review.ask(question({ maxCalls: 1 }));
}

test.each([
  ["lives on comments for longer than the timeout", 8, { ok: true }],
  ["never ends", Infinity, { message: expect.stringContaining("timed out after 3 seconds") }],
])("a stream that %s", async (_, comments, reply) => {
  const trickle = (response, left = comments) => {
    if (left === 0 || response.destroyed) return response.end(`${delta('{"answer":"yes"}')}data: [DONE]\n\n`);
    response.write(": waiting\n\n");
    return setTimeout(trickle, 100, response, left - 1);
  };
  expect(await askOnce(trickle, { timeoutSeconds: 0.5 })).toMatchObject(reply);
});

test("a stream that falls silent times out", async () => {
  const reply = await askOnce((response) => response.write(delta("{")), { timeoutSeconds: 0.1 });
  expect(reply.message).toContain("Raise timeoutSeconds");
});

test.each([
  ['Let me see. {"answer":"yes"}', { value: "yes" }],
  ['Perhaps {"answer":"yes"}, and yet', { cause: "malformed" }],
])("with empty content, the thinking %j", async (thinking, reply) => {
  const body = event({ delta: { content: "", reasoning_content: thinking }, finish_reason: "stop" });
  expect(await askOnce((response) => response.end(body))).toMatchObject(reply);
});

test.each([
  [{ total_tokens: 900 }, [100, 0, 800]],
  [{ completion_tokens_details: { reasoning_tokens: 790 } }, [100, 0, 800]],
  [{ total_tokens: 110, completion_tokens_details: { reasoning_tokens: 6 } }, [100, 0, 10]],
  [{ prompt_cache_hit_tokens: 90 }, [100, 90, 10]],
  [{ cached_tokens: 90, prompt_tokens: "100" }, [100, 90, 10]],
  [{ cache_read_input_tokens: 500 }, [600, 500, 10]],
  [{ cache_read_input_tokens: 50, total_tokens: 160 }, [150, 50, 10]],
])("counts usage that has %j", async (fields, counts) => {
  const usage = { prompt_tokens: 100, completion_tokens: 10, ...fields };
  const body = event({ delta: { content: '{"answer":"yes"}' }, finish_reason: "stop" }, { usage });
  const { inputTokens, cachedInputTokens, outputTokens } = (await askOnce((response) => response.end(body))).usage;
  expect([inputTokens, cachedInputTokens, outputTokens]).toEqual(counts);
});

test("reads an answer in many events", async () => {
  const usage = { prompt_tokens: 30, completion_tokens: 4 };
  const body = `: waiting\n\n${delta('{"answer"')}${delta(':"yes"}')}${event(undefined, { usage })}data: [DONE]\n\n`;
  expect(await askOnce((response) => response.end(body))).toMatchObject({ value: "yes", usage: { inputTokens: 30 } });
});

test("reads an answer that follows white space sent to keep the connection alive", async () => {
  const body = `   ${JSON.stringify({ choices: [{ message: { content: '{"answer":"yes"}' } }] })}`;
  expect(await askOnce((response) => response.end(body))).toMatchObject({ value: "yes" });
});

test.each([
  ["an error in a stream", delta('{"answer":"yes"}') + event(undefined, { error: { message: "Died" } }), "unavailable"],
  ["a stream that hit the limit", delta('{"answer":"yes"}') + event({ finish_reason: "length" }), "truncated"],
  ["a finish reason of error", delta('{"answer":"yes"}') + event({ finish_reason: "error" }), "unavailable"],
  ["a web page", "<html>\n\u001b[2JWelcome</html>", "unavailable"],
  ["no choices", '{"choices":[]}', "unavailable"],
  ["no body", "", "unavailable"],
])("%s is a failure of one line", async (_, body, cause) => {
  expect(await askOnce((response) => response.end(body))).toMatchObject({
    cause,
    message: expect.stringMatching(/^\P{Cc}+$/u),
  });
});

test("a dropped connection may have been billed, but a refused one was not", async () => {
  const dropped = await askOnce((response) => response.write("{", () => response.destroy()));
  const refused = await askOnce(undefined, { closed: true });
  expect([dropped.cause, refused.cause]).toEqual(["unavailable", "unavailable"]);
  expect([dropped.usage.costUsd > 0, refused.usage.costUsd]).toEqual([true, 0]);
});
