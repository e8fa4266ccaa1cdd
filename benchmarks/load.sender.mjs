// Sends and times deliveries, no two closer than the gap given in milliseconds. It is a process of its own because
// the fake forge stalls the benchmark's process while it runs git.
import { once } from "node:events";
import { request } from "node:http";
import { setTimeout as delay } from "node:timers/promises";

const gapMs = Number(process.argv[2]);

/** Not by `fetch`, whose own work would be counted as the server's. */
async function send({ id, url, request: { path, body, ...options } }) {
  const startedAt = performance.now();
  const [response] = await once(request(url + path, options).end(body), "response");
  await once(response.resume(), "end");
  process.send({ id, status: response.statusCode, ms: performance.now() - startedAt });
}

let turn = Promise.resolve();
process.on("message", (message) => {
  void turn.then(() => send(message));
  turn = turn.then(() => delay(gapMs));
});
process.send("ready");
