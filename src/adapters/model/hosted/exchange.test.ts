import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { open, question } from "../../../../test/support/providers/question.ts";

const event = (choice, rest = {}) => `data: ${JSON.stringify({ choices: choice ? [choice] : [], ...rest })}\r\n\r\n`;
const delta = (content) => event({ delta: { content } });

async function askOnce(handle, { closed = false } = {}) {
  const server = createServer((request, response) => request.resume().on("end", () => handle(response)));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const baseURL = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`;
  if (closed) server.close();
  else onTestFinished(() => server.close().closeAllConnections());
  const models = await open({ baseURL, models: { review: "m" }, modelPrices: { m: { input: 1, output: 1 } } });
  return models.review.ask(question({ maxCalls: 1 }));
}

test("reads an answer that is streamed unasked", async () => {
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
