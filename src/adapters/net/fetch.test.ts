import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import { expect, onTestFinished, test } from "vitest";
import { createFetch } from "./fetch.ts";
import { proxyFor } from "./proxy.ts";

const SECRETS = { authorization: "Bearer secret", "x-api-key": "secret", "private-token": "secret" };

async function serve(handle = (response, _request?): unknown => response.end("ok")) {
  const seen: Record<string, unknown>[] = [];
  const server = createServer(async (request, response) => {
    seen.push({ method: request.method, url: request.url, headers: request.headers, body: await text(request) });
    handle(response, request);
  });
  server.on("connect", ({ method, url }, socket) => {
    seen.push({ method, url });
    socket.end("HTTP/1.1 403 Forbidden\r\n\r\n");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return { seen, url: `http://127.0.0.1:${(server.address() as AddressInfo).port}` };
}

test("sends and receives as fetch does", async () => {
  const { url, seen } = await serve((response) =>
    response.writeHead(201, { "content-encoding": "gzip" }).end(gzipSync("ünï")),
  );
  const response = await createFetch({})(`${url}/a?b`, { method: "POST", body: "côté" });
  expect([response.status, response.url, await response.text()]).toEqual([201, `${url}/a?b`, "ünï"]);
  expect(seen).toMatchObject([{ method: "POST", url: "/a?b", body: "côté", headers: { "content-length": "6" } }]);
});

test("a 204 has no body", async () => {
  const { url } = await serve((response) => response.writeHead(204).end());
  expect((await createFetch({})(url)).body).toBeNull();
});

test("credentials follow a redirect within the origin only", async () => {
  const other = await serve();
  const first = await serve((response, { url }) =>
    response.writeHead(307, { location: url === "/" ? "/moved" : other.url }).end(),
  );
  await createFetch({})(first.url, { method: "POST", body: "b", headers: { ...SECRETS, range: "bytes=1-" } });
  expect(first.seen[1]).toMatchObject({ url: "/moved", headers: SECRETS });
  expect(other.seen).toMatchObject([{ method: "POST", body: "b", headers: { range: "bytes=1-" } }]);
  expect(JSON.stringify(other.seen)).not.toContain("secret");
});

test("a 303 turns into a GET, a loop ends, and the redirect option is kept to", async () => {
  const { url, seen } = await serve((response) => response.writeHead(303, { location: "/" }).end());
  await expect(createFetch({})(url, { method: "POST", body: "b" })).rejects.toThrow("redirected more than");
  expect(seen[1]).toMatchObject({ method: "GET", body: "" });
  expect((await createFetch({})(url, { redirect: "manual" })).status).toBe(303);
  await expect(createFetch({})(url, { redirect: "error" })).rejects.toThrow("answered with a redirect");
});

test("an abort ends a body that is still arriving", async () => {
  const { url } = await serve((response) => response.write("part"));
  const caller = new AbortController();
  const reading = (await createFetch({})(url, { signal: caller.signal })).text();
  caller.abort();
  await expect(reading).rejects.toThrow(/abort/i);
});

test("plain HTTP is forwarded by the proxy, with its password", async () => {
  const [proxy, target] = [await serve(), await serve()];
  const response = await createFetch({ HTTP_PROXY: proxy.url.replace("//", "//me:p%40ss@") })(`${target.url}/a`);
  expect(await response.text()).toBe("ok");
  expect(proxy.seen).toMatchObject([
    { url: `${target.url}/a`, headers: { "proxy-authorization": `Basic ${btoa("me:p@ss")}` } },
  ]);
  expect(target.seen).toEqual([]);
});

test("HTTPS asks the proxy for a tunnel", async () => {
  const [proxy, target] = [await serve(), await serve()];
  const { host } = new URL(target.url);
  await expect(createFetch({ https_proxy: proxy.url })(`https://${host}/`)).rejects.toThrow("fetch failed");
  expect(proxy.seen).toEqual([{ method: "CONNECT", url: host }]);
});

test.each([
  ["https://api.example.com", "", true],
  ["https://api.example.com", "*", false],
  ["https://api.example.com", "other.test, Example.com", false],
  ["https://api.example.com", "*.example.com", false],
  ["https://api.example.com", ".example.com:443", false],
  ["https://api.example.com", "example.com:8443", true],
  ["https://notexample.com", "example.com", true],
  ["https://10.1.2.3", "10.0.0.0/8", false],
  ["https://11.1.2.3", "10.0.0.0/8,10.0.0.0/99", true],
  ["https://[fd00::1]", "fd00::1", false],
  ["https://localhost:8080", "", false],
  ["http://api.example.com", "", false],
])("with HTTPS_PROXY, %s under NO_PROXY=%j is proxied: %s", (url, NO_PROXY, proxied) => {
  expect(proxyFor(new URL(url), { HTTPS_PROXY: "proxy.test:3128", NO_PROXY })?.host).toBe(
    proxied ? "proxy.test:3128" : undefined,
  );
});

test("a proxy that is not HTTP is refused without showing its password", () => {
  const choose = () => proxyFor(new URL("https://example.com"), { ALL_PROXY: "socks5://me:secret@proxy.test" });
  expect(choose).toThrow(/^ALL_PROXY is not an HTTP proxy's address\. Set it like http:\/\/proxy:3128\.$/);
});
