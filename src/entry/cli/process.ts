import { constants } from "node:os";
import type { Context } from "./command.ts";
import { reportFailure } from "./failure.ts";
import { openOutput } from "./output-stream.ts";
import { parseCommandLine } from "./program.ts";

// Under `npx` or `npm start`, one Ctrl-C arrives twice: from the terminal, and passed on by npm.
const SAME_INTERRUPT_MS = 250;
const SIGNAL_EXIT_BASE = 128;

/** Runs one command line in this process, and ends the process. */
export async function runProcess(args: string[]): Promise<never> {
  const interrupt = new AbortController();
  const context: Context = {
    cwd: ".",
    env: process.env,
    stdin: () => process.stdin,
    stdout: openOutput(process.stdout, process.env),
    stderr: openOutput(process.stderr, process.env),
    signal: interrupt.signal,
  };
  const exit = async (code: number): Promise<never> => {
    await Promise.allSettled([context.stdout.flush(), context.stderr.flush()]);
    // Explicitly, so that an idle connection or a native thread cannot keep the user waiting.
    process.exit(code);
  };
  const fail = (error: unknown): Promise<never> => exit(reportFailure(error, args, context));

  abortOnSignals(interrupt);
  process.on("uncaughtException", (error) => void fail(error));
  try {
    const exitCode = await parseCommandLine(args)(context);
    await context.stdout.flush();
    return await exit(exitCode);
  } catch (error) {
    return fail(error);
  }
}

/** The first signal lets the command print what it has finished; the second ends it at once. */
function abortOnSignals(interrupt: AbortController): void {
  let firstAt: number | undefined;
  for (const signal of ["SIGINT", "SIGTERM"] as const) {
    process.on(signal, () => {
      firstAt ??= performance.now();
      if (performance.now() - firstAt > SAME_INTERRUPT_MS) process.exit(SIGNAL_EXIT_BASE + constants.signals[signal]);
      interrupt.abort();
    });
  }
}
