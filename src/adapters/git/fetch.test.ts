import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { cleanEnvironment, scratchFolder } from "../../../test/support/repository.ts";
import { fetchCommits } from "./fetch.ts";

/** A server that sends every request elsewhere on itself. */
async function startRedirector() {
  const seen: string[] = [];
  const server = createServer(({ url, headers }, response) => {
    seen.push(`${url} ${headers.authorization}`);
    response.writeHead(302, { location: `/elsewhere${url}` }).end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const url = `http://127.0.0.1:${server.address().port}/o/r.git`;
  return { seen, job: { url, login: "user:token", commits: { head: "a".repeat(40) }, env: cleanEnvironment() } };
}

test("sends the token to the given address, and follows no redirect", async () => {
  const { seen, job } = await startRedirector();
  await expect(fetchCommits({ ...job, folder: scratchFolder() })).rejects.toMatchObject({ code: "git" });
  expect(seen).toEqual([`/o/r.git/info/refs?service=git-upload-pack Basic ${btoa("user:token")}`]);
});

test("says so when the cache cannot be written", async () => {
  const { job } = await startRedirector();
  const folder = join(scratchFolder(), "a-file");
  writeFileSync(folder, "");
  await expect(fetchCommits({ ...job, folder })).rejects.toThrow("Cannot use the object cache");
});
