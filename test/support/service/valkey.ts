import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { Redis } from "ioredis";
import { onTestFinished } from "vitest";
import { freePort } from "../free-port.ts";
import { scratchFolder } from "../repository.ts";

/** The `valkey-server` on PATH, on loopback and set up as the manual says, until the test ends. */
export async function startValkey({ settings = ["--appendonly", "yes"] } = {}) {
  const port = await freePort();
  const args = ["--bind", "127.0.0.1", "--port", String(port), "--dir", scratchFolder(), "--save", "", ...settings];
  const clients: Redis[] = [];
  let child;

  async function start() {
    child = spawn("valkey-server", args, { env: { PATH: process.env.PATH }, stdio: ["ignore", "pipe", "inherit"] });
    await new Promise((resolve, reject) => {
      child.on("error", (cause) => reject(new Error("These tests need `valkey-server` on PATH.", { cause })));
      child.on("exit", () => reject(new Error("Valkey stopped as it started")));
      createInterface(child.stdout).on("line", (line) => line.includes("Ready to accept") && resolve(line));
    });
  }
  const kill = async () => child.kill("SIGKILL") && (await once(child, "exit"));

  await start();
  onTestFinished(async () => {
    for (const client of clients) client.disconnect();
    await kill();
  });
  const url = `redis://127.0.0.1:${port}`;
  return {
    url,
    start,
    kill,
    /** Its connections stay open, and nothing is answered. */
    freeze: () => child.kill("SIGSTOP"),
    thaw: () => child.kill("SIGCONT"),
    connect: () => clients[clients.push(new Redis(url).on("error", () => {})) - 1],
  };
}
