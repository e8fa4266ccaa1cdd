import { ReticleError } from "../core/error.ts";
import type { Environment } from "./settings.ts";

/** A stranger's clone must not decide where the user's key and code are sent. */
export function assertTrustedEndpoint(baseURL: string, origin: string, env: Environment): void {
  const url = new URL(baseURL);
  const trustedHosts = (env.RETICLE_TRUSTED_HOSTS ?? "").split(/[\s,]+/);
  if (isLoopback(url.hostname) || trustedHosts.some((entry) => namesHost(entry, url))) return;
  throw new ReticleError(
    "untrusted-endpoint",
    `${origin}: baseURL would send your code and key to ${url.host}. ` +
      `If you trust that host, set RETICLE_TRUSTED_HOSTS=${url.host} or pass --base-url.`,
  );
}

/** `URL` has already brought every other spelling of an IP address into these forms. */
function isLoopback(hostname: string): boolean {
  return hostname === "localhost" || hostname === "[::1]" || /^127(\.\d+){3}$/.test(hostname);
}

/** An entry is a host, a host and port, or a whole address. */
function namesHost(entry: string, url: URL): boolean {
  const authority = entry.toLowerCase().replace(/^https?:\/\/|\/.*/g, "");
  const port = url.port || (url.protocol === "https:" ? "443" : "80");
  return authority === url.hostname || authority === `${url.hostname}:${port}`;
}
