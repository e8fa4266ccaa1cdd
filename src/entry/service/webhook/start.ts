import { createApp, listen } from "../http.ts";
import { Inbox } from "../inbox.ts";
import type { Running, Setup } from "../process.ts";
import { connectValkey, valkeyUrlIn, watchValkey } from "../valkey.ts";
import { createWebhookMetrics } from "./metrics.ts";
import { createWebhookRoutes } from "./receive.ts";
import { readWebhookSecret } from "./signature.ts";

/** `reticle serve`. It holds no forge token and no model key, and starts even while the queue is down. */
export async function startServer(setup: Setup, where: { host: string; port: number }): Promise<Running> {
  const { config, env, log, timing } = setup;
  const secrets = new Map(config.forges.map((forge) => [forge, readWebhookSecret(forge, env)]));
  const valkey = connectValkey(valkeyUrlIn(env), "none");
  const inbox = new Inbox(valkey, timing);
  await watchValkey(valkey, log);

  const { registry, onAnswer } = createWebhookMetrics(inbox, valkey);
  const app = createApp(valkey, registry, log).route(
    "/",
    createWebhookRoutes({ secrets, config, inbox, log, onAnswer }),
  );
  const listener = await listen(app, where).catch((error: unknown) => {
    valkey.disconnect();
    throw error;
  });
  return {
    url: listener.url,
    async stop() {
      await listener.close();
      valkey.disconnect();
    },
  };
}
