import pino from "pino";
import { ReticleError, type ErrorCode } from "../../core/error.ts";

export type Log = pino.Logger;

/** The messages of other errors can quote a repository's files. */
const LOGGED_MESSAGES = new Set<ErrorCode>(["forge", "credentials", "over-cap", "price-unknown", "interrupted"]);
const LOGGED_FRAMES = 5;

/** One JSON object a line. */
export function createLog(output: { write(line: string): void }): Log {
  const formatters = { level: (level: string) => ({ level }) };
  return pino({ timestamp: pino.stdTimeFunctions.isoTime, formatters }, output);
}

/** What may be logged of an error. */
export function describeError(error: unknown): { code: string; message?: string; stack?: string[] } {
  if (error instanceof ReticleError) {
    return { code: error.code, ...(LOGGED_MESSAGES.has(error.code) && { message: error.message }) };
  }
  if (!(error instanceof Error)) return { code: "unknown" };
  const messageLines = error.message.split("\n").length;
  const frames = (error.stack ?? "").split("\n").slice(messageLines, messageLines + LOGGED_FRAMES);
  return { code: (error as NodeJS.ErrnoException).code ?? error.name, stack: frames.map((frame) => frame.trim()) };
}
