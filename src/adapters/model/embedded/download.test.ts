import { spawnSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { startModelHub } from "../../../../test/support/model-hub.ts";
import { scratchFolder } from "../../../../test/support/repository.ts";
import { download } from "./download.ts";
import { findOnHub } from "./hub.ts";

const CONTENT = randomBytes(300_000);

async function prepare(faults = {}, env = {}) {
  const hub = await startModelHub({ "org/repo/m.gguf": CONTENT }, faults);
  const remote = await findOnHub({ repository: "org/repo", file: "m.gguf" }, { HF_ENDPOINT: `${hub.url}/`, ...env });
  const folder = scratchFolder();
  const target = join(folder, "m.gguf");
  return {
    hub,
    run: (options = {}) => download(remote, target, { onReceived: () => {}, ...options }),
    leave: (pid, content) => writeFileSync(`${target}.${remote.sha256.slice(0, 12)}.${pid}.abc.part`, content),
    names: () => readdirSync(folder),
    isWhole: () => readFileSync(target).equals(CONTENT),
    ranges: () => hub.storageRequests.map(({ range }) => range),
  };
}

const endedProcess = () => spawnSync("git", ["--version"]).pid;

test("downloads with progress, and shows the token to the hub alone", async () => {
  const { run, hub, names, isWhole } = await prepare({}, { HF_TOKEN: "token" });
  const received: number[] = [];
  await run({ onReceived: (bytes) => received.push(bytes) });

  expect([names(), isWhole(), received.at(-1)]).toEqual([["m.gguf"], true, CONTENT.length]);
  expect(hub.hubRequests.map(({ headers }) => headers.authorization)).toEqual(["Bearer token", "Bearer token"]);
  expect(hub.storageRequests.map(({ authorization }) => authorization)).toEqual([undefined]);
});

test("goes on after each broken connection", async () => {
  const { run, isWhole, ranges } = await prepare({ cutAfter: 60_000 });
  await run();
  expect(isWhole()).toBe(true);
  expect(ranges().length).toBeGreaterThanOrEqual(5);
});

test("an interrupted download leaves no model, and the next run fetches only the rest", async () => {
  const { run, hub, names, isWhole, ranges } = await prepare({ holdAfter: 200_000 });
  const controller = new AbortController();
  const onReceived = (bytes) => bytes === 200_000 && controller.abort();
  await expect(run({ signal: controller.signal, onReceived })).rejects.toThrow("aborted");
  expect(names()).toEqual([expect.stringMatching(/\.part$/)]);

  delete hub.faults.holdAfter;
  await run();
  expect([names(), isWhole()]).toEqual([["m.gguf"], true]);
  expect(ranges()).toEqual([undefined, expect.stringMatching(/^bytes=[1-9]\d+-$/)]);
});

test.each([false, true])("takes over from a killed run (server ignores ranges: %s)", async (ignoresRange) => {
  const { run, leave, names, isWhole, ranges } = await prepare({ ignoresRange });
  leave(endedProcess(), CONTENT.subarray(0, 1000));
  await run();
  expect([names(), isWhole(), ranges()]).toEqual([["m.gguf"], true, ["bytes=1000-"]]);
});

test("concurrent runs each end with the whole file", async () => {
  const { run, leave, names, isWhole, ranges } = await prepare();
  leave(endedProcess(), CONTENT.subarray(0, 1000));
  await Promise.all([run(), run(), run()]);
  expect([names(), isWhole(), ranges().filter(Boolean)]).toEqual([["m.gguf"], true, ["bytes=1000-"]]);
});

test("discards a file with the wrong checksum", async () => {
  const { run, names } = await prepare({ corrupts: true });
  await expect(run()).rejects.toThrow("wrong checksum");
  expect(names()).toEqual([]);
});

test("gives up when no bytes come", async () => {
  const { run, ranges } = await prepare({ status: 500 });
  await expect(run()).rejects.toThrow("the hub answered 500");
  expect(ranges()).toHaveLength(3);
});

test("finds a quantisation among look-alikes, and says why it cannot", async () => {
  const names = ["mmproj-Q8_0", "model-UD-Q8_0", "model.q8_0", "model-IQ4_0", "big/model-F16-00001-of-00002"];
  const hub = await startModelHub(
    Object.fromEntries(names.map((name) => [`org/repo/${name}.gguf`, Buffer.from(name)])),
  );
  const find = (quantisation) => findOnHub({ repository: "org/repo", quantisation }, { HF_ENDPOINT: hub.url });

  const response = await (await find("Q8_0")).request(0, new AbortController().signal);
  expect(await response.text()).toBe("model.q8_0");
  await expect(find("Q4_0")).rejects.toThrow("has no GGUF file in Q4_0");
  await expect(find("F16")).rejects.toThrow("several files");
});
