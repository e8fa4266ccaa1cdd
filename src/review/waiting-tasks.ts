import { pMapSkip } from "p-map";
import type { Change } from "../core/change.ts";
import { EXIT, TasksWaiting } from "../core/outcome.ts";
import type { AgentTask } from "../core/report.ts";
import { NO_USAGE } from "../core/usage.ts";
import type { ModelProfiles, Reply } from "../ports/model.ts";
import { idleStrategy, type Settings } from "../settings/settings.ts";
import { factsOf } from "./plan/coverage.ts";

interface Waiting {
  watch<T>(asking: Promise<Reply<T>>): Promise<Reply<T>>;
  stopIfAny(): void;
}

/** Gathers the requests that are left for a calling agent to answer, and ends the run with all of them. */
export function collectTasks(change: Change, { provider, review }: ModelProfiles, settings: Settings): Waiting {
  const tasks = new Map<string, AgentTask>();
  const asked: Promise<unknown>[] = [];
  const stopIfAny = (): void => {
    if (tasks.size === 0) return;
    const message =
      "Tasks wait for the calling agent. Read each request, write its reply, and run the same command again.";
    throw new TasksWaiting({
      version: 1,
      status: "incomplete",
      tasks: [...tasks.values()].sort((a, b) => a.request.localeCompare(b.request)),
      change: { base: change.base, head: change.head, since: null, label: change.label },
      summary: "",
      findings: [],
      dropped: [],
      files: change.files.map((file) => ({ ...factsOf(file), outcome: "skipped", reason: "not-yet-read" })),
      passes: [],
      packing: idleStrategy(settings),
      models: { provider, review: review.id, verify: review.id },
      usage: { ...NO_USAGE },
      gate: { failures: [], failOnSeverity: settings.failOnSeverity, exitCode: EXIT.tasksWaiting },
      warnings: [{ code: "tasks-waiting", message }],
    });
  };
  return {
    async watch(asking) {
      asked.push(asking);
      const reply = await asking;
      if (reply.ok || !reply.waiting) return reply;
      tasks.set(reply.waiting.request, reply.waiting);
      // Requests that were made side by side belong to the same round.
      await Promise.allSettled(asked);
      stopIfAny();
      return reply;
    },
    stopIfAny,
  };
}

export function skipIfWaiting(error: unknown): typeof pMapSkip {
  if (error instanceof TasksWaiting) return pMapSkip;
  throw error;
}
