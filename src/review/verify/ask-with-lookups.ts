import { messageOf } from "../../core/error.ts";
import { joinSections } from "../../core/fence.ts";
import type { Finding } from "../../core/finding.ts";
import type { Lookup } from "../../core/lookup.ts";
import { TasksWaiting } from "../../core/outcome.ts";
import { byteLength } from "../../core/tokens.ts";
import type { Failure } from "../../ports/model.ts";
import type { ModelSession } from "../model-session.ts";
import { openVerifierContext } from "./context.ts";
import { LAST_ROUND } from "./prompt.ts";
import type { VerdictTask } from "./task.ts";

const MAX_LOOKUP_ROUNDS = 3;

export interface Question {
  /** Undefined for a question about the whole change. */
  finding: Finding | undefined;
  lookups: Lookup[];
  /** The texts of a request that may take `maxBytes` in all. The code at the finding follows `preamble`. */
  texts(maxBytes: number): { shared?: string; prefix?: string; preamble: string };
}

type Answered<T> = { ok: true; value: T } | Failure;

/** Puts a question about a finding to the model, fetching the code that it asks for. A failure is a value. */
export async function askWithLookups<T extends { lookups: Lookup[] }>(
  task: VerdictTask<T>,
  question: Question,
  models: ModelSession,
): Promise<Answered<T>> {
  const converse = async (maxBytes: number): Promise<{ reply: Answered<T>; sentBytes: number }> => {
    const { shared = "", prefix = "", preamble } = question.texts(maxBytes);
    const fixedBytes = byteLength(shared + prefix);
    const { codebase } = models;
    const context = await openVerifierContext({ ...question, preamble, codebase, maxBytes: maxBytes - fixedBytes });
    for (let roundsLeft = task.model.maxLookupRounds ?? MAX_LOOKUP_ROUNDS; ;) {
      const user = joinSections([context.text(), roundsLeft === 0 ? LAST_ROUND : ""]);
      const reply = await models.ask(task, { shared, prefix, user });
      const isFinal = !reply.ok || reply.value.lookups.length === 0 || roundsLeft === 0;
      if (isFinal) return { reply, sentBytes: fixedBytes + byteLength(user) };
      // A model that asks only for what it already has gains nothing from more rounds.
      roundsLeft = (await context.fetch(reply.value.lookups)) ? roundsLeft - 1 : 0;
    }
  };

  const stopped: Failure = { ok: false, cause: "interrupted", message: "The review was stopped first." };
  if (models.isStopped(task)) return stopped;
  try {
    const { reply, sentBytes } = await converse(task.caseBytes);
    return reply.ok || reply.cause !== "too-long" ? reply : (await converse(sentBytes / 2)).reply;
  } catch (error) {
    if (error instanceof TasksWaiting) throw error;
    if (models.isStopped(task)) return stopped;
    return { ok: false, cause: "unavailable", message: `The code could not be read: ${messageOf(error)}` };
  }
}
