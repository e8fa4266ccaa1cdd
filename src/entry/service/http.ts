import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { Hono } from "hono";
import type { Redis } from "ioredis";
import type { Registry } from "prom-client";
import { messageOf, ReticleError } from "../../core/error.ts";
import { describeError, type Log } from "./log.ts";

/** No forge waits longer for its answer. */
const REQUEST_TIMEOUT_MS = 30_000;
const CHECK_TIMEOUTS_MS = 1_000;
const PING_TIMEOUT_MS = 1_500;
const DRAIN_MS = 5_000;

export interface Listener {
  url: string;
  /** Takes no more connections, and lets the requests in flight finish. */
  close(): Promise<void>;
}

/** The routes that both kinds of process have. */
export function createApp(valkey: Redis, registry: Registry, log: Log): Hono {
  return new Hono()
    .get("/healthz", async (c) => ((await answers(valkey)) ? c.text("ok\n") : c.text("The queue is down.\n", 503)))
    .get("/metrics", async (c) => c.text(await registry.metrics(), 200, { "content-type": registry.contentType }))
    .onError((error, c) => {
      log.error({ error: describeError(error) }, "a request failed");
      return c.text("The request failed.\n", 500);
    });
}

export async function listen(app: Hono, { host, port }: { host: string; port: number }): Promise<Listener> {
  // Left to itself, the adapter replaces the global Request and Response, which our own clients use too.
  const handle = getRequestListener(app.fetch, { overrideGlobalObjects: false });
  const limits = { requestTimeout: REQUEST_TIMEOUT_MS, connectionsCheckingInterval: CHECK_TIMEOUTS_MS };
  const server = createServer(limits, (request, response) => void handle(request, response));
  await once(server.listen(port, host), "listening").catch((cause: unknown) => {
    throw new ReticleError("usage", `Cannot listen (${messageOf(cause)}). Choose another --port or --host.`, { cause });
  });

  const { address, family, port: boundPort } = server.address() as AddressInfo;
  return {
    url: `http://${family === "IPv6" ? `[${address}]` : address}:${boundPort}`,
    async close() {
      const timer = setTimeout(() => server.closeAllConnections(), DRAIN_MS);
      await once(server.close(), "close");
      clearTimeout(timer);
    },
  };
}

function answers(valkey: Redis): Promise<boolean> {
  return new Promise((resolve) => {
    if (valkey.status !== "ready") return resolve(false);
    setTimeout(resolve, PING_TIMEOUT_MS, false).unref();
    valkey.ping().then(
      () => resolve(true),
      () => resolve(false),
    );
  });
}
