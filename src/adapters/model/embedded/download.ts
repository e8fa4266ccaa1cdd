import { createHash, randomUUID } from "node:crypto";
import { createReadStream, existsSync } from "node:fs";
import { open, rename, rm, stat, mkdir, readdir, writeFile } from "node:fs/promises";
import { pipeline } from "node:stream/promises";
import { basename, dirname, join } from "node:path";
import { refusal, type RemoteFile } from "./hub.ts";

/** Attempts in a row that may bring no new byte. */
const MAX_FRUITLESS_ATTEMPTS = 3;
const STALL_TIMEOUT_MS = 60_000;
const PROGRESS_STEPS = 1000;

interface DownloadOptions {
  signal?: AbortSignal | undefined;
  onReceived(receivedBytes: number): void;
}

/** `target` appears only when it is whole and its checksum is right. A broken download goes on where it stopped. */
export async function download(remote: RemoteFile, target: string, options: DownloadOptions): Promise<void> {
  const partial = await claimPartialFile(target, remote.sha256);
  try {
    await fill(partial.path, remote, options);
    if ((await sha256Of(partial.path, options.signal)) !== remote.sha256) {
      await rm(partial.path);
      throw new Error("the file that arrived has the wrong checksum, and was discarded");
    }
    // Windows cannot replace a file that a faster run has already loaded.
    await (existsSync(target) ? rm(partial.path) : rename(partial.path, target));
  } finally {
    await partial.release();
  }
}

async function fill(path: string, remote: RemoteFile, options: DownloadOptions): Promise<void> {
  let { size } = await stat(path);
  let fruitless = 0;
  while (size < remote.bytes) {
    const failure = await receive(path, size, remote, options).then(
      () => new Error("the hub sent only part of the file"),
      (error: unknown) => error,
    );
    options.signal?.throwIfAborted();
    const before = size;
    ({ size } = await stat(path));
    fruitless = size > before ? 0 : fruitless + 1;
    if (fruitless === MAX_FRUITLESS_ATTEMPTS) throw failure;
  }
}

async function receive(path: string, offset: number, remote: RemoteFile, options: DownloadOptions): Promise<void> {
  // A broken stream drops what it had buffered, so the file is open first and each chunk is written as it comes.
  const file = await open(path, "r+");
  const stalled = new AbortController();
  const watchdog = setTimeout(() => stalled.abort(new Error("the download stalled")), STALL_TIMEOUT_MS);
  try {
    const signal = AbortSignal.any([stalled.signal, ...(options.signal ? [options.signal] : [])]);
    const response = await remote.request(offset, signal);
    if (!response.ok || !response.body) throw await refusal(response);
    // A server that knows no ranges sends everything again.
    let received = response.status === 206 ? offset : 0;

    const stepOf = (bytes: number): number => Math.floor((bytes / remote.bytes) * PROGRESS_STEPS);
    for await (const chunk of response.body as AsyncIterable<Uint8Array>) {
      watchdog.refresh();
      const { bytesWritten } = await file.write(chunk, 0, chunk.length, received);
      if (bytesWritten < chunk.length) throw new Error("the disk took only part of the download");
      received += chunk.length;
      // The checksum will reject the excess; this only keeps it from filling the disk.
      if (received > remote.bytes) return;
      if (stepOf(received) > stepOf(received - chunk.length)) options.onReceived(received);
    }
  } finally {
    clearTimeout(watchdog);
    await file.close();
  }
}

async function sha256Of(path: string, signal: AbortSignal | undefined): Promise<string> {
  const hash = createHash("sha256");
  await pipeline(createReadStream(path, { highWaterMark: 1 << 20 }), hash, { signal });
  return hash.digest("hex");
}

/** Stands for the owner in the name of a file that its run has let go. */
const NOBODY = 0;

interface PartialFile {
  path: string;
  /** Leaves what has arrived for a later run. Does nothing once the file has been moved or removed. */
  release(): Promise<void>;
}

/**
 * A file beside `target` that only this run writes to: one that an earlier run left for the same content, else a new one.
 * The owner's process id is in the name and a claim is a rename, so there is no lock that a killed run could leave behind.
 */
async function claimPartialFile(target: string, sha256: string): Promise<PartialFile> {
  const folder = dirname(target);
  const prefix = `${basename(target)}.${sha256.slice(0, 12)}.`;
  const ownedBy = (pid: number): string => join(folder, `${prefix}${pid}.${randomUUID().slice(0, 8)}.part`);
  const path = ownedBy(process.pid);

  await mkdir(folder, { recursive: true });
  for (const name of await readdir(folder)) {
    if (!name.startsWith(prefix) || isRunning(Number.parseInt(name.slice(prefix.length), 10))) continue;
    if (await moved(join(folder, name), path)) break;
  }
  await writeFile(path, "", { flag: "a" });
  return { path, release: () => rename(path, ownedBy(NOBODY)).catch(() => {}) };
}

function moved(from: string, to: string): Promise<boolean> {
  return rename(from, to).then(
    () => true,
    () => false,
  );
}

function isRunning(pid: number): boolean {
  try {
    // Signal 0 only asks whether the process exists.
    return pid > NOBODY && process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}
