import * as z from "zod";
import { clip } from "../../../core/text.ts";

/** An error that the server reported, in a status or in the middle of a stream. */
export class OllamaError extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(clip(message.replace(/\s+/g, " ").trim(), 300));
    this.status = status;
  }
}

const ErrorBody = z.object({
  error: z.union([z.string(), z.object({ message: z.string() }).transform((e) => e.message)]),
});

/** Posts to one of the native routes, and yields each JSON value of the answer, streamed or not. */
export type Post = (route: string, body: object, signal: AbortSignal | undefined) => AsyncGenerator;

export function createPost(address: string, send: typeof fetch): Post {
  return async function* (route, body, signal) {
    const headers = { "content-type": "application/json" };
    const response = await send(`${address}/api/${route}`, {
      method: "POST",
      headers,
      body: JSON.stringify(body),
      signal,
    });
    if (!response.ok) {
      const text = await response.text();
      throw new OllamaError(response.status, ErrorBody.safeParse(parseJson(text)).data?.error ?? text);
    }
    let pending = "";
    for await (const line of readLines(response)) {
      // A proxy may have spread one value over several lines.
      pending += line;
      const value = parseJson(pending);
      if (value === undefined) continue;
      pending = "";
      const failure = ErrorBody.safeParse(value);
      if (failure.success) throw new OllamaError(500, failure.data.error);
      yield value;
    }
    if (pending.trim() !== "") throw new OllamaError(502, "the answer is not JSON");
  };
}

async function* readLines({ body }: Response): AsyncGenerator<string> {
  let rest = "";
  for await (const text of body?.pipeThrough(new TextDecoderStream()) ?? []) {
    const lines = text.split("\n");
    lines[0] = rest + lines[0];
    rest = lines.pop() ?? "";
    yield* lines;
  }
  yield rest;
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
