import { answerLookup } from "../../code/context/lookups.ts";
import { createShownCode } from "../../code/context/shown-code.ts";
import { describeSurroundings } from "../../code/context/surroundings.ts";
import { renderDiff } from "../../code/diff/render.ts";
import { fitBytes, joinSections, section } from "../../core/fence.ts";
import type { Lookup } from "../../core/lookup.ts";
import { byteLength } from "../../core/tokens.ts";
import { addUsage, NO_USAGE } from "../../core/usage.ts";
import type { Reply } from "../../ports/model.ts";
import type { ModelSession } from "../model-session.ts";
import { diffsIn, totalBytes, type Piece } from "../plan/pass.ts";
import { LOOKUP_INVITATION, NO_MORE_LOOKUPS, SECOND_LOOK_TASK, SUMMARIES_NOTICE } from "./prompt.ts";
import type { FinderReply } from "./reply.ts";
import type { FinderTask } from "./task.ts";

const MAX_LOOKUPS_A_ROUND = 10;
const MAX_ANSWER_BYTES = 5000;
const MAX_FETCHED_BYTES = 60_000;

export interface Finder {
  task: FinderTask;
  models: ModelSession;
  /** Whether other passes hold other parts of the change. */
  oneOfMany: boolean;
  keepBackUsd(): number;
}

/** A reply, and what went wrong after it had already been earned. */
export type FinderAnswer = Reply<FinderReply> & { faults: string[] };

/** One reading of some pieces, in which the model may ask for code. Under `thorough`, a second look follows. */
export async function askFinder(pieces: Piece[], finder: Finder, maxCalls: number): Promise<FinderAnswer> {
  const { task, models } = finder;
  const shared = task.shared({ overview: finder.oneOfMany });
  const prefix = await describePass(pieces, finder);
  if (task.lookupRounds === 0) {
    return {
      ...(await models.ask(task, { shared, user: prefix, maxCalls, keepBackUsd: finder.keepBackUsd() })),
      faults: [],
    };
  }

  const halfOfSpareBytes = task.spareBytes(byteLength(prefix)) / 2;
  const fetched = createShownCode(Math.min(MAX_FETCHED_BYTES, halfOfSpareBytes));
  const fetch = async (lookups: Lookup[]): Promise<void> => {
    for (const lookup of lookups.slice(0, MAX_LOOKUPS_A_ROUND)) {
      const maxBytes = Math.min(MAX_ANSWER_BYTES, fetched.freeBytes());
      fetched.addAnswer(
        await answerLookup(models.codebase, lookup, { nearPath: diffsIn(pieces)[0]?.path ?? "", maxBytes }),
      );
    }
  };
  const ask = async (isLast: boolean, ...notes: string[]): Promise<Reply<FinderReply>> => {
    const code = section("The code that you asked for", "code", fetched.text());
    const user = joinSections([code, ...notes, isLast ? NO_MORE_LOOKUPS : LOOKUP_INVITATION]);
    const reply = await models.ask(task, { shared, prefix, user, maxCalls, keepBackUsd: finder.keepBackUsd() });
    // A model that still asks for code has not said that there is nothing to find.
    if (!isLast || !reply.ok || reply.value.lookups.length === 0 || reply.value.candidates.length > 0) return reply;
    return { ok: false, cause: "malformed", message: "The model kept asking for code.", usage: reply.usage };
  };

  let latest = await ask(false);
  let answer = extend(NOTHING_YET, latest, "");
  for (let round = 1; round <= task.lookupRounds && latest.ok && latest.value.lookups.length > 0; round++) {
    await fetch(latest.value.lookups);
    latest = await ask(round === task.lookupRounds, foundSoFar(answer, halfOfSpareBytes));
    answer = extend(answer, latest, "A reading stopped after its lookups");
  }
  if (!models.settings.thorough || !answer.ok) return answer;
  const second = await ask(true, foundSoFar(answer, halfOfSpareBytes), SECOND_LOOK_TASK);
  return second.ok ? extend(answer, second, "") : withFault(answer, second, "The second look at a pass failed");
}

async function describePass(pieces: Piece[], { task, models }: Finder): Promise<string> {
  const diffs = diffsIn(pieces);
  const summaries = pieces.flatMap((piece) => piece.summary ?? []);
  if (summaries.length > 0) {
    return joinSections([
      task.forFiles(diffs),
      SUMMARIES_NOTICE,
      section("Summaries", "summaries", summaries.join("\n")),
    ]);
  }
  const context = await describeSurroundings(models.codebase, diffs, task.contextBytes(totalBytes(pieces)));
  return joinSections([
    task.forFiles(diffs),
    section("Context: unchanged code, not part of the change", "context", context),
    section("The change to review", "diff", diffs.map(renderDiff).join("\n")),
  ]);
}

function foundSoFar(answer: FinderAnswer, maxBytes: number): string {
  const candidates = answer.ok ? answer.value.candidates : [];
  const list = candidates.map(({ path, startLine, title }) => `${path}:${startLine} ${title}`).join("\n");
  return section("Found so far, and not to be reported again", "candidates", fitBytes(list, maxBytes));
}

const NOTHING_YET: FinderAnswer = {
  ok: true,
  value: { summary: "", candidates: [], malformed: [], lookups: [] },
  usage: NO_USAGE,
  faults: [],
};

/** A call that fails does not take back what earlier ones found. If they found nothing, the pieces were not read. */
function extend(answer: FinderAnswer, next: Reply<FinderReply>, fault: string): FinderAnswer {
  const usage = addUsage(answer.usage, next.usage);
  if (!answer.ok) return answer;
  if (!next.ok)
    return answer.value.candidates.length > 0 ? withFault(answer, next, fault) : { ...next, usage, faults: [] };
  const value: FinderReply = {
    summary: next.value.summary || answer.value.summary,
    candidates: [...answer.value.candidates, ...next.value.candidates],
    malformed: [...answer.value.malformed, ...next.value.malformed],
    lookups: [],
  };
  return { ...answer, value, usage };
}

function withFault(answer: FinderAnswer, failed: Reply<FinderReply> & { ok: false }, fault: string): FinderAnswer {
  const faults = [...answer.faults, `${fault}: ${failed.message}`];
  return { ...answer, usage: addUsage(answer.usage, failed.usage), faults };
}
