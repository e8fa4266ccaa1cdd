import { Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import * as z from "zod";
import type { ForgeKind } from "../../../ports/forge.ts";
import type { ServiceConfig } from "../config.ts";
import type { Inbox } from "../inbox.ts";
import { keyOf } from "../job.ts";
import { describeError, type Log } from "../log.ts";
import { readEvent } from "./events.ts";
import { isAuthentic, type Delivery } from "./signature.ts";

/** An edit of GitLab's longest description carries it three times. */
const MAX_BODY_MIB = 5;

/** The forge shows the text beside each delivery, which is where an operator looks first. */
const ANSWERS = {
  accepted: [202, "Queued."],
  ignored: [200, "Nothing to review in this event."],
  // Not an error, since GitLab switches off a webhook that keeps failing.
  "not-allowed": [200, "This repository is not among the service's repositories."],
  malformed: [400, "This is not an event as the forge sends it. Set the webhook's content type to JSON."],
  unauthentic: [401, "The signature does not match. Give the webhook and the service the same secret."],
  "too-large": [413, `The body is over ${MAX_BODY_MIB} MiB.`],
  "queue-down": [503, "The queue is down, so this was not accepted. Deliver it again."],
} as const;

export type DeliveryOutcome = keyof typeof ANSWERS;

export interface WebhookContext {
  secrets: Map<ForgeKind, string>;
  config: Pick<ServiceConfig, "allows">;
  inbox: Pick<Inbox, "add">;
  log: Log;
  onAnswer(forge: ForgeKind, outcome: DeliveryOutcome, seconds: number): void;
}

interface DeliveryResult {
  outcome: DeliveryOutcome;
  /** For the log. */
  details?: object;
}

/** `POST /webhooks/FORGE`, for each forge that has a secret. */
export function createWebhookRoutes(context: WebhookContext): Hono {
  const app = new Hono();
  for (const [forge, secret] of context.secrets) {
    app.post(`/webhooks/${forge}`, async (c) => {
      const startedAt = performance.now();
      let result: DeliveryResult = { outcome: "too-large" };
      await bodyLimit({ maxSize: MAX_BODY_MIB * 2 ** 20, onError: () => new Response() })(c, async () => {
        const delivery = { headers: c.req.raw.headers, body: new Uint8Array(await c.req.arrayBuffer()) };
        const isFromForge = isAuthentic(forge, delivery, secret);
        result = isFromForge ? await receive(forge, delivery, context) : { outcome: "unauthentic" };
      });

      const { outcome, details } = result;
      const [status, text] = ANSWERS[outcome];
      context.onAnswer(forge, outcome, (performance.now() - startedAt) / 1000);
      if (outcome !== "ignored") context.log[status < 400 ? "info" : "warn"]({ forge, outcome, ...details }, "webhook");
      return c.text(`${text}\n`, status);
    });
  }
  return app;
}

async function receive(
  forge: ForgeKind,
  { headers, body }: Delivery,
  { config, inbox }: WebhookContext,
): Promise<DeliveryResult> {
  let event: ReturnType<typeof readEvent>;
  try {
    event = readEvent(forge, headers, JSON.parse(new TextDecoder().decode(body)));
  } catch (error) {
    const field = error instanceof z.ZodError ? error.issues[0]?.path.join(".") : undefined;
    return { outcome: "malformed", details: { field } };
  }
  if (!event) return { outcome: "ignored" };

  const { address, trigger } = event;
  const details = { pullRequest: keyOf(address), trigger: trigger.kind };
  if (!config.allows(address)) return { outcome: "not-allowed", details };
  try {
    await inbox.add(address, trigger);
    return { outcome: "accepted", details };
  } catch (error) {
    return { outcome: "queue-down", details: { ...details, error: describeError(error).code } };
  }
}
