import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { gunzipSync } from "node:zlib";
import { onTestFinished } from "vitest";

/** Thrown by a fake's handlers, or returned, to answer with more than a JSON body. */
export class Reply {
  status: number;
  body: unknown;
  headers: object;

  constructor(status, body?, headers = {}) {
    this.status = status;
    this.body = body;
    this.headers = headers;
  }
}

export interface Fault {
  /** The n-th request from now, counted from 1; or a pattern for `METHOD /path`; or a test of the logged request. */
  at: number | RegExp | ((request) => boolean);
  /** `cut` sends half of the body. `hold` waits for `release()`, then goes on. */
  kind?: "fail" | "drop" | "cut" | "hold";
  /** Whether the request has had its effect. */
  when?: "before" | "after";
  times?: number;
  status?: number;
  headers?: object;
  body?: unknown;
}

/**
 * What the forge fakes share: a loopback server with a request log, fault injection and git's smart HTTP.
 * A handler's exception that is no `Reply` is a breach of the API's rules, and fails the test.
 */
export async function startForgeServer({ handle, git, onFinished = onTestFinished }) {
  const requests = [];
  const gitRequests = [];
  const problems: unknown[] = [];
  const faults = [];

  const answer = (request) => {
    try {
      const reply = handle(request);
      return reply instanceof Reply ? reply : new Reply(200, reply);
    } catch (error) {
      if (error instanceof Reply) return error;
      problems.push(error);
      return new Reply(400, { message: String(error) });
    }
  };

  const server = createServer(async (incoming, response) => {
    const bytes = await buffer(incoming).catch(() => undefined);
    if (!bytes) return;
    const url = new URL(incoming.url!, origin);
    const { method, headers } = incoming;
    const request = { method, url, path: url.pathname, query: Object.fromEntries(url.searchParams), headers };
    if (/\.git\/(info\/refs|git-upload-pack)$/.test(url.pathname)) {
      gitRequests.push(request);
      return serveGit(request, bytes, response, git);
    }
    request.body = bytes.length > 0 ? JSON.parse(bytes.toString()) : undefined;
    request.isWrite = method !== "GET" && !/^\s*(query|\{)/.test(request.body?.query ?? "");
    requests.push(request);

    const fault = faults.find((candidate) => candidate.times > 0 && candidate.matches(request));
    let reply = !fault || fault.when === "after" || fault.kind === "cut" ? answer(request) : undefined;
    if (fault) {
      fault.times--;
      fault.reach(request);
      if (fault.kind === "drop") return void response.destroy();
      if (fault.kind === "hold") await fault.released;
      if (fault.kind === "fail") reply = new Reply(fault.status, fault.body, fault.headers);
    }
    reply ??= answer(request);
    request.status = reply.status;
    send(response, reply, fault?.kind === "cut");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const origin = `http://127.0.0.1:${server.address().port}`;
  onFinished(() => {
    server.closeAllConnections();
    server.close();
    if (problems.length > 0) throw problems[0];
  });

  return {
    origin,
    requests,
    gitRequests,
    inject({ at, ...given }: Fault) {
      const place = requests.length + (typeof at === "number" ? at : 0);
      const matches = (request) => {
        if (typeof at === "number") return requests.length >= place;
        return at instanceof RegExp ? at.test(`${request.method} ${request.path}`) : at(request);
      };
      const fault = { kind: "fail", times: 1, status: 502, body: { message: "Server Error" }, ...given, matches };
      const reached = new Promise((resolve) => (fault.reach = resolve));
      fault.released = new Promise((resolve) => (fault.release = resolve));
      faults.push(fault);
      return { reached, release: fault.release as () => void };
    },
    clearFaults: () => void faults.splice(0),
  };
}

function send(response, { status, body, headers }: Reply, cut) {
  const bytes = Buffer.isBuffer(body) ? body : Buffer.from(JSON.stringify(body) ?? "");
  const type = Buffer.isBuffer(body) ? "application/octet-stream" : "application/json; charset=utf-8";
  response.writeHead(status, { "content-type": type, "content-length": bytes.length, ...headers });
  if (cut) response.write(bytes.subarray(0, bytes.length >> 1), () => response.destroy());
  else response.end(bytes);
}

function serveGit({ method, path, headers }, bytes, response, git) {
  const [user, password] = atob(headers.authorization?.replace(/^Basic /, "") ?? "").split(":");
  if (!path.startsWith(`/${git.name}.git/`)) return void response.writeHead(404).end();
  if (!git.allows(user, password)) return void response.writeHead(401, { "www-authenticate": "Basic" }).end();

  const listing = method === "GET";
  const args = ["upload-pack", "--stateless-rpc", ...(listing ? ["--advertise-refs"] : []), git.root];
  const child = spawn("git", args, { env: { PATH: process.env.PATH, GIT_PROTOCOL: headers["git-protocol"] } });
  response.writeHead(200, { "content-type": `application/x-git-upload-pack-${listing ? "advertisement" : "result"}` });
  if (listing) response.write("001e# service=git-upload-pack\n0000");
  child.stdin.on("error", () => {}).end(headers["content-encoding"] === "gzip" ? gunzipSync(bytes) : bytes);
  child.stdout.pipe(response);
}

/** Finds `METHOD /path/{name}` among `routes`; `{path}` and `{basehead}` take slashes too. Earlier routes win. */
export function matchRoute(routes: string[], method, path) {
  for (const route of routes) {
    if (!route.startsWith(method)) continue;
    const slot = (_, name) => `(?<${name}>${["path", "basehead", "branch"].includes(name) ? ".*" : "[^/]+"})`;
    const match = new RegExp(`^${route.replace(/\{(\w+)\}/g, slot)}$`).exec(`${method} ${path}`);
    const entries = Object.entries(match?.groups ?? {}).map(([name, value]) => [name, decodeURIComponent(value)]);
    if (match) return { route, params: Object.fromEntries(entries) };
  }
  throw new Error(`Unexpected request: ${method} ${path}`);
}

export function paged(items, { url, query }, defaultSize) {
  const size = Math.min(Number(query.per_page ?? defaultSize), 100);
  const page = Number(query.page ?? 1);
  const next = new URL(url);
  next.searchParams.set("page", String(page + 1));
  const headers = page * size < items.length ? { link: `<${next}>; rel="next"` } : {};
  return new Reply(200, items.slice((page - 1) * size, page * size), headers);
}
