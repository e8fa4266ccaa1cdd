import { messageOf } from "../../core/error.ts";
import { joinSections } from "../../core/fence.ts";
import type { Lookup } from "../../core/lookup.ts";
import type { Failure, Model, ModelRequest } from "../../ports/model.ts";
import { byteLength } from "../../core/tokens.ts";
import type { VerifierContext } from "./context.ts";
import { LAST_ROUND } from "./prompt.ts";
import type { Answer } from "./reply.ts";

const MAX_LOOKUP_ROUNDS = 3;

export interface Inquiry {
  model: Model;
  request: Omit<ModelRequest<Answer>, "user">;
  open(maxBytes: number): Promise<VerifierContext>;
  maxBytes: number;
  /** Answered before the first call, so that most claims need no other. */
  lookups: Lookup[];
}

export type Outcome = { ok: true; answer: Answer & { grounded: boolean } } | Failure;

/** Puts a claim to the model, fetching the code that it asks for until it decides. Never rejects. */
export async function askWithLookups(inquiry: Inquiry): Promise<Outcome> {
  const { signal } = inquiry.request;
  try {
    signal?.throwIfAborted();
    const first = await converse(inquiry, inquiry.maxBytes);
    if (first.outcome.ok || first.outcome.cause !== "too-long") return first.outcome;
    return (await converse(inquiry, first.sentBytes / 2)).outcome;
  } catch (error) {
    if (signal?.aborted) return { ok: false, cause: "interrupted", message: "The review was stopped first." };
    return { ok: false, cause: "unavailable", message: `The code could not be read: ${messageOf(error)}` };
  }
}

async function converse(inquiry: Inquiry, maxBytes: number): Promise<{ outcome: Outcome; sentBytes: number }> {
  const context = await inquiry.open(maxBytes);
  await context.fetch(inquiry.lookups);

  for (let roundsLeft = MAX_LOOKUP_ROUNDS; ;) {
    const user = joinSections([context.text(), roundsLeft === 0 ? LAST_ROUND : ""]);
    const sentBytes = byteLength(user);
    const reply = await inquiry.model.ask({ ...inquiry.request, user });
    if (!reply.ok) return { outcome: reply, sentBytes };
    if (reply.value.lookups.length === 0 || roundsLeft === 0) return { outcome: conclude(reply.value), sentBytes };
    // A model that asks only for what it already has gains nothing from more rounds.
    roundsLeft = (await context.fetch(reply.value.lookups)) ? roundsLeft - 1 : 0;
  }
}

function conclude(answer: Answer): Outcome {
  const { grounded } = answer;
  if (grounded !== undefined) return { ok: true, answer: { ...answer, grounded } };
  return { ok: false, cause: "malformed", message: "The verifier kept asking for code and gave no verdict." };
}
