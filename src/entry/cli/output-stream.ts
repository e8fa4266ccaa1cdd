import picocolors from "picocolors";
import type { Environment } from "../../settings/settings.ts";

/** Standard output or standard error. */
export interface Output {
  isTerminal: boolean;
  /** Whether a line can be drawn again in place. */
  canRedraw: boolean;
  colors: ReturnType<typeof picocolors.createColors>;
  /** The terminal's present width. */
  columns(): number | undefined;
  write(text: string | Uint8Array): void;
  /** Resolves once the system has taken all that was written. A reader that has left is no failure. */
  flush(): Promise<void>;
}

type Stream = NodeJS.WritableStream & { isTTY?: boolean; columns?: number };

const READER_LEFT = new Set(["EPIPE", "ECONNRESET", "EOF", "ERR_STREAM_DESTROYED"]);

export function openOutput(stream: Stream, env: Environment): Output {
  const isTerminal = stream.isTTY === true;
  const canRedraw = isTerminal && env.TERM !== "dumb";
  let written = Promise.resolve();
  let failure: NodeJS.ErrnoException | undefined;
  // Each write's callback gets the same error.
  stream.on("error", () => {});

  return {
    isTerminal,
    canRedraw,
    colors: picocolors.createColors(wantsColor(env) ?? canRedraw),
    columns: () => stream.columns || undefined,
    write(text) {
      written = new Promise((resolve) => {
        stream.write(text, (error) => {
          failure ??= error ?? undefined;
          resolve();
        });
      });
    },
    async flush() {
      await written;
      if (failure && !READER_LEFT.has(failure.code ?? "")) throw failure;
    },
  };
}

function wantsColor({ NO_COLOR, FORCE_COLOR }: Environment): boolean | undefined {
  if (NO_COLOR) return false;
  return FORCE_COLOR ? !["0", "false"].includes(FORCE_COLOR) : undefined;
}
