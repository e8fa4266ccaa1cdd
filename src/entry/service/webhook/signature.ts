import { createHash, createHmac, timingSafeEqual } from "node:crypto";
import { ReticleError } from "../../../core/error.ts";
import type { ForgeKind } from "../../../ports/forge.ts";
import type { Environment } from "../../../settings/settings.ts";

const GITLAB_SIGNING_PREFIX = "whsec_";

export interface Delivery {
  headers: Headers;
  body: Uint8Array;
}

export function readWebhookSecret(forge: ForgeKind, env: Environment): string {
  const variable = `${forge.toUpperCase()}_WEBHOOK_SECRET`;
  const secret = env[variable]?.trim();
  if (secret) return secret;
  const cure = "Set it to the secret of the forge's webhook.";
  throw new ReticleError("credentials", `${variable} is not set, so anyone could start reviews. ${cure}`);
}

export function isAuthentic(forge: ForgeKind, { headers, body }: Delivery, secret: string): boolean {
  const hexSignature = (): string => createHmac("sha256", secret).update(body).digest("hex");
  switch (forge) {
    case "github":
      return isSame(headers.get("x-hub-signature-256"), `sha256=${hexSignature()}`);
    case "gitea":
      return isSame(headers.get("x-forgejo-signature") ?? headers.get("x-gitea-signature"), hexSignature());
    case "gitlab":
      return secret.startsWith(GITLAB_SIGNING_PREFIX)
        ? isSignedByGitLab({ headers, body }, secret)
        : isSame(headers.get("x-gitlab-token"), secret);
  }
}

/** By the Standard Webhooks scheme. The timestamp may be old, since a repeated delivery is harmless. */
function isSignedByGitLab({ headers, body }: Delivery, secret: string): boolean {
  const key = Buffer.from(secret.slice(GITLAB_SIGNING_PREFIX.length), "base64");
  const opening = `${headers.get("webhook-id")}.${headers.get("webhook-timestamp")}.`;
  const expected = `v1,${createHmac("sha256", key).update(opening).update(body).digest("base64")}`;
  const offered = (headers.get("webhook-signature") ?? "").split(" ");
  return key.length > 0 && offered.some((signature) => isSame(signature, expected));
}

/** Digests are compared, so that not even the length of a secret shows in the time taken. */
function isSame(given: string | null, expected: string): boolean {
  const digest = (text: string): Buffer => createHash("sha256").update(text).digest();
  return given !== null && timingSafeEqual(digest(given), digest(expected));
}
