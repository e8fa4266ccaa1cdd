import { messageOf, ReticleError } from "../../core/error.ts";
import { EXIT, exitCodeOfError, TasksWaiting } from "../../core/outcome.ts";
import { inertTerminal, oneLine } from "../../report/inert.ts";
import { inertJson } from "../../report/json.ts";
import { renderTasks } from "../../report/tasks.ts";
import type { Context } from "./command.ts";

/** Says in one line why the command stopped, and returns its exit code. */
export function reportFailure(error: unknown, args: string[], context: Context): number {
  const { stdout, stderr, env } = context;
  if (error instanceof TasksWaiting) {
    stdout.write(asksForJson(args) ? inertJson(error.review) : renderTasks(error.review.tasks));
    return EXIT.tasksWaiting;
  }
  const { code, message } = describe(error, context.signal);
  stderr.write(`${stderr.colors.red("reticle:")} ${inertTerminal(message)}\n`);
  if (env.RETICLE_DEBUG && error instanceof Error) stderr.write(`${inertTerminal(error.stack ?? "")}\n`);
  if (asksForJson(args)) stdout.write(inertJson({ version: 1, error: { code, message } }));
  return context.signal.aborted ? EXIT.incomplete : exitCodeOfError(error);
}

function describe(error: unknown, signal: AbortSignal): { code: string; message: string } {
  // Ctrl-C also reaches a running git, whose failure would only mislead.
  if (signal.aborted) return { code: "interrupted", message: "Interrupted before there was anything to report." };
  if (error instanceof ReticleError) return { code: error.code, message: error.message };
  const cause = oneLine(messageOf(error)).replace(/\.$/, "");
  return { code: "crash", message: `Stopped by an unexpected error: ${cause}. RETICLE_DEBUG=1 shows where.` };
}

/** From the raw arguments, because a command line that cannot be parsed owes its caller JSON too. */
function asksForJson(args: string[]): boolean {
  return args.some((arg, index) => arg === "--format=json" || (arg === "--format" && args[index + 1] === "json"));
}
