// Sends and times deliveries, no two closer than the gap given in milliseconds. It is a process of its own because
// the fake forge stalls the benchmark's process while it runs git.
import { setTimeout as delay } from "node:timers/promises";

const gapMs = Number(process.argv[2]);

async function send({ id, url, request: { path, ...request } }) {
  const startedAt = performance.now();
  const response = await fetch(url + path, request);
  await response.arrayBuffer();
  process.send({ id, status: response.status, ms: performance.now() - startedAt });
}

let turn = Promise.resolve();
process.on("message", (message) => {
  void turn.then(() => send(message));
  turn = turn.then(() => delay(gapMs));
});

// The first fetch loads the client, which is no part of the server's time.
await fetch("data:,");
process.send("ready");
