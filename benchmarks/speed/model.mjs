import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

/** A model on loopback that reports `findings`, at first none, after `delayMs`. It counts its requests. */
export async function startSilentModel() {
  const model = { requests: 0, delayMs: 0, findings: [] };
  const server = createServer(async (request, response) => {
    const { stream } = await json(request);
    model.requests++;
    await sleep(model.delayMs);
    const message = { role: "assistant", content: JSON.stringify({ summary: "", findings: model.findings }) };
    const reply = JSON.stringify({
      choices: [{ index: 0, finish_reason: "stop", [stream ? "delta" : "message"]: message }],
    });
    response.setHeader("content-type", stream ? "text/event-stream" : "application/json");
    response.end(stream ? `data: ${reply}\n\ndata: [DONE]\n\n` : reply);
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  const baseUrl = `http://127.0.0.1:${server.address().port}/v1`;
  model.flags = ["--provider", "openai-compatible", "--base-url", baseUrl, "--model", "silent"];
  return model;
}
