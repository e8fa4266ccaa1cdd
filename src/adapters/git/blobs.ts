import type { ChildProcessWithoutNullStreams } from "node:child_process";
import { once } from "node:events";
import { MAX_SOURCE_BYTES } from "./source-text.ts";
import { type Repository, startGit } from "./run.ts";

interface Request {
  id: string;
  resolve: (content: Buffer | undefined) => void;
}

/** Reads blobs through one `git cat-file --batch`, started on first use. */
export class BlobReader {
  private readonly repository: Repository;
  private readonly waiting: Request[] = [];
  private child: ChildProcessWithoutNullStreams | undefined;
  private closed = false;

  constructor(repository: Repository) {
    this.repository = repository;
  }

  /** Undefined for a blob that is missing or too large. */
  read(id: string): Promise<Buffer | undefined> {
    if (this.closed) return Promise.resolve(undefined);
    return new Promise((resolve) => {
      this.waiting.push({ id, resolve });
      (this.child ??= this.start()).stdin.write(`${id}\n`);
    });
  }

  async close(): Promise<void> {
    this.closed = true;
    if (!this.child) return;
    const ended = once(this.child, "close").catch(() => {});
    // Killing it could leave a lazy fetch half done, and an idle one ends as fast on its own.
    this.child.stdin.end();
    await ended;
  }

  private start(): ChildProcessWithoutNullStreams {
    const child = startGit(this.repository, ["cat-file", "--batch"]);
    child.stderr.resume();
    child.stdout.on(
      "data",
      splitAnswers((content) => this.waiting.shift()?.resolve(content)),
    );
    child.on("error", () => (this.closed = true));
    child.on("close", () => this.carryOn());
    return child;
  }

  /** Git dies on a blob that a partial clone cannot fetch. That costs one answer; the rest are asked again. */
  private carryOn(): void {
    this.child = undefined;
    const [fatal, ...others] = this.waiting.splice(0);
    fatal?.resolve(undefined);
    for (const { id, resolve } of others) void this.read(id).then(resolve);
  }
}

/** An answer is `ID missing\n`, or `ID TYPE SIZE\n`, that many bytes and `\n`. */
export function splitAnswers(onAnswer: (content: Buffer | undefined) => void): (chunk: Buffer) => void {
  let header = "";
  let bytesLeft = 0;
  let parts: Buffer[] | undefined;
  return (chunk) => {
    for (let offset = 0; offset < chunk.length;) {
      if (bytesLeft > 0) {
        const part = chunk.subarray(offset, offset + bytesLeft);
        parts?.push(part);
        offset += part.length;
        bytesLeft -= part.length;
        if (bytesLeft === 0) onAnswer(parts && Buffer.concat(parts).subarray(0, -1));
        continue;
      }
      const end = chunk.indexOf("\n", offset);
      header += chunk.toString("latin1", offset, end === -1 ? chunk.length : end);
      if (end === -1) return;
      offset = end + 1;
      const size = Number(header.split(" ")[2]);
      header = "";
      parts = size <= MAX_SOURCE_BYTES ? [] : undefined;
      if (Number.isNaN(size)) onAnswer(undefined);
      else bytesLeft = size + 1;
    }
  };
}
