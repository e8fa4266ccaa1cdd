import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { resolve } from "node:path";
import { addAbortSignal, type Readable } from "node:stream";
import { ReticleError } from "../../core/error.ts";
import { diffTooLarge, MAX_DIFF_BYTES } from "../../code/diff/limits.ts";
import type { Context } from "./command.ts";
import { fileProblem } from "./file-problem.ts";

const READ_BYTES = 1024 * 1024;

/** The bytes of `--diff`. It stops reading at the limit, so that an endless pipe cannot fill the memory. */
export async function readDiff(name: string, context: Context): Promise<Uint8Array> {
  try {
    const stream = name === "-" ? pipedInput(context) : await openFile(resolve(context.cwd, name));
    const chunks: Buffer[] = [];
    let bytes = 0;
    for await (const chunk of addAbortSignal(context.signal, stream) as AsyncIterable<Buffer>) {
      bytes += chunk.length;
      if (bytes > MAX_DIFF_BYTES) throw diffTooLarge();
      chunks.push(chunk);
    }
    return Buffer.concat(chunks, bytes);
  } catch (cause) {
    if (cause instanceof ReticleError) throw cause;
    throw new ReticleError("usage", `Cannot read the diff ${name}: ${fileProblem(cause)}. Check --diff.`, { cause });
  }
}

function pipedInput(context: Context): Readable {
  const stdin = context.stdin();
  if (!stdin.isTTY) return stdin;
  throw new ReticleError("usage", "--diff - reads a pipe, and there is none. Try: git diff | reticle review --diff -");
}

async function openFile(file: string): Promise<Readable> {
  if ((await stat(file)).size > MAX_DIFF_BYTES) throw diffTooLarge();
  return createReadStream(file, { highWaterMark: READ_BYTES });
}
