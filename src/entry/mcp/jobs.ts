import { setTimeout as sleep } from "node:timers/promises";
import { LRUCache } from "lru-cache";
import { TasksWaiting } from "../../core/outcome.ts";
import type { AgentTask } from "../../core/report.ts";
import { describeTasks, idOf, RUNNING } from "./results.ts";

/** Well within the 60 s after which clients give up. */
const WAIT_MS = 20_000;
const MAX_JOBS = 16;

type Unfinished = typeof RUNNING | ReturnType<typeof describeTasks>;

export interface Jobs {
  /** Starts the work unless a call with this key already has, and waits for it only so long. A result is given once. */
  poll<Result extends object>(key: Promise<string> | string, work: () => Promise<Result>): Promise<Result | Unfinished>;
  /** The tasks that were handed out, by id. No other file can be read or written through a tool. */
  tasks: Map<string, AgentTask>;
}

export function createJobs(): Jobs {
  const jobs = new LRUCache<string, Promise<object>>({ max: MAX_JOBS });
  const tasks = new Map<string, AgentTask>();
  const handOut = (error: unknown): Unfinished => {
    if (!(error instanceof TasksWaiting)) throw error;
    for (const task of error.review.tasks) tasks.set(idOf(task), task);
    return describeTasks(error.review.tasks);
  };
  return {
    tasks,
    poll<Result extends object>(making: Promise<string> | string, work: () => Promise<Result>) {
      let isLate = false;
      const join = async (): Promise<Result | Unfinished> => {
        const key = await making;
        const job = (jobs.get(key) as Promise<Result> | undefined) ?? work();
        jobs.set(key, job);
        return job.catch(handOut).finally(() => isLate || jobs.delete(key));
      };
      const giveUp = async (): Promise<Unfinished> => {
        await sleep(WAIT_MS, undefined, { ref: false });
        isLate = true;
        return RUNNING;
      };
      return Promise.race([join(), giveUp()]);
    },
  };
}
