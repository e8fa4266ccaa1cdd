import type { Environment } from "../../settings/settings.ts";
import { proxyFor } from "./proxy.ts";
import { sendOnce, type Outgoing } from "./send.ts";

const MAX_REDIRECTS = 10;
const REDIRECT_STATUSES = new Set([301, 302, 303, 307, 308]);

/** Providers name their key headers freely, so another origin gets only the headers that are known to be harmless. */
const HARMLESS_HEADERS = new Set(["accept", "accept-encoding", "content-type", "if-range", "range", "user-agent"]);

/**
 * A `fetch` that honours the proxy variables, sets no time limit of its own, and lets no credential follow a redirect to
 * another origin. Node's own does none of these.
 */
export function createFetch(env: Environment): typeof fetch {
  return async (input, init) => {
    const request = new Request(input, init);
    let outgoing: Outgoing = {
      url: new URL(request.url),
      method: request.method,
      headers: Object.fromEntries(request.headers),
      body: request.body ? Buffer.from(await request.arrayBuffer()) : undefined,
      // A Request's own signal stops following the caller's once the Request is collected.
      signal: init?.signal ?? (input instanceof Request ? input.signal : undefined),
    };

    for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
      const response = await sendOnce(outgoing, proxyFor(outgoing.url, env));
      const location = REDIRECT_STATUSES.has(response.status) ? response.headers.get("location") : null;
      if (location === null || request.redirect === "manual") return response;
      await response.body?.cancel();
      if (request.redirect === "error") throw new TypeError(`${outgoing.url.host} answered with a redirect`);
      outgoing = redirected(outgoing, response.status, new URL(location, outgoing.url));
    }
    throw new TypeError(`${outgoing.url.host} redirected more than ${MAX_REDIRECTS} times`);
  };
}

function redirected(from: Outgoing, status: number, url: URL): Outgoing {
  const becomesGet = status === 303 ? from.method !== "HEAD" : status < 303 && from.method === "POST";
  const headers = Object.entries(from.headers)
    .filter(([name]) => url.origin === from.url.origin || HARMLESS_HEADERS.has(name))
    .filter(([name]) => !(becomesGet && name.startsWith("content-")));
  return { ...from, url, headers: Object.fromEntries(headers), ...(becomesGet && { method: "GET", body: undefined }) };
}
