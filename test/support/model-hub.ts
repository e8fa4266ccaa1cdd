import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { onTestFinished } from "vitest";

export async function listenOnLoopback(handler, onFinished = onTestFinished) {
  const server = createServer(handler);
  await once(server.listen(0, "127.0.0.1"), "listening");
  onFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  return `http://127.0.0.1:${(server.address() as { port: number }).port}`;
}

/**
 * Hugging Face on loopback: a hub that lists files, and sends downloads on to a storage host. `files` maps
 * "owner/repo/path" to content. The storage's `faults` can be set at any time: `cutAfter` (bytes of each response),
 * `holdAfter` (likewise, but the connection stays open), `ignoresRange`, `corrupts` and `status`.
 */
export async function startModelHub(files: Record<string, Buffer>, faults = {}) {
  const hubRequests = [];
  const storageRequests = [];

  const storage = await listenOnLoopback((request, response) => {
    storageRequests.push(request.headers);
    if (faults.status) return response.writeHead(faults.status).end();
    const whole = files[decodeURIComponent(request.url.slice(1))];
    const start = faults.ignoresRange ? 0 : Number(/^bytes=(\d+)-$/.exec(request.headers.range ?? "")?.[1] ?? 0);
    if (start >= whole.length) return response.writeHead(416).end();
    const body = (faults.corrupts ? Buffer.alloc(whole.length) : whole).subarray(start);
    const range = start > 0 && { "content-range": `bytes ${start}-${whole.length - 1}/${whole.length}` };
    response.writeHead(range ? 206 : 200, { "content-length": body.length, ...range });
    const limit = faults.cutAfter ?? faults.holdAfter ?? Infinity;
    if (limit >= body.length) return response.end(body);
    return response.write(body.subarray(0, limit), () => faults.cutAfter === undefined || response.socket?.end());
  });

  const url = await listenOnLoopback((request, response) => {
    hubRequests.push({ path: request.url, headers: request.headers });
    const name = request.url.slice(1).replace("/resolve/main/", "/");
    if (files[decodeURIComponent(name)]) return response.writeHead(302, { location: `${storage}/${name}` }).end();
    const repository = /^\/api\/models\/([^/]+\/[^/]+)\/tree\/main\?recursive=true$/.exec(request.url)?.[1];
    const entries = Object.entries(files).filter(([path]) => path.startsWith(`${repository}/`));
    if (entries.length === 0) return response.writeHead(404).end();
    const listing = entries.map(([path, content]) => ({
      type: "file",
      path: path.slice(`${repository}/`.length),
      size: content.length,
      lfs: { oid: createHash("sha256").update(content).digest("hex"), size: content.length },
    }));
    return response.end(JSON.stringify([{ type: "file", path: "README.md", size: 1 }, ...listing]));
  });

  return { url, faults, hubRequests, storageRequests };
}
