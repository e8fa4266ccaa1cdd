import type { AgentTask } from "../core/report.ts";
import { plural } from "../core/text.ts";
import { inertTerminal } from "./inert.ts";

/** What a command prints in place of its result while tasks wait for its caller. */
export function renderTasks(tasks: AgentTask[]): string {
  const lines = tasks.flatMap(({ kind, request, reply, problem }) => [
    "",
    problem === undefined ? kind : `${kind}, again: the last reply could not be read. ${problem}`,
    `  read   ${request}`,
    `  write  ${reply}`,
  ]);
  const opening = `Not finished: ${plural(tasks.length, "task waits", "tasks wait")} for the calling agent.`;
  const closing = "Read each request and write its reply, then run the same command again.";
  return inertTerminal([opening, ...lines, "", closing, ""].join("\n"));
}
