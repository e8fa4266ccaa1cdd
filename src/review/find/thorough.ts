import { answerLookup } from "../../code/context/lookups.ts";
import { createShownCode } from "../../code/context/shown-code.ts";
import { fitBytes, joinSections, section } from "../../core/fence.ts";
import type { Reply } from "../../ports/model.ts";
import { byteLength } from "../../core/tokens.ts";
import { addUsage } from "../../core/usage.ts";
import { diffsIn } from "../plan/pass.ts";
import { askFinder, type Finder, type Read, type Reading } from "./finder.ts";
import { LOOKUP_INVITATION, NO_MORE_LOOKUPS, SECOND_LOOK_TASK } from "./prompt.ts";
import type { FinderReply } from "./reply.ts";
import { describePass } from "./request.ts";
import { MAX_FINDER_LOOKUP_BYTES, spareBytes } from "./limits.ts";

const MAX_LOOKUP_ROUNDS = 2;
const MAX_LOOKUPS_A_ROUND = 6;
const MAX_ANSWER_BYTES = 5000;

/** A reading in which the model may ask for code, then a second look for what the first missed. */
export const readThoroughly: Read = async (pieces, finder, maxCalls) => {
  const pass = await describePass(pieces, finder.prompt, finder.codebase);
  const halfOfSpareBytes = spareBytes(finder.prompt.roomBytes, byteLength(pass)) / 2;
  const fetched = createShownCode(Math.min(MAX_FINDER_LOOKUP_BYTES, halfOfSpareBytes));
  const withFetched = (...rest: string[]): string =>
    joinSections([pass, section("The code that you asked for", "code", fetched.text()), ...rest]);

  let latest = await askFinder(finder, { user: withFetched(LOOKUP_INVITATION), mayLookUp: true, maxCalls });
  if (!latest.ok) return latest;
  let reading: Reading = latest;

  for (let round = 1; round <= MAX_LOOKUP_ROUNDS && latest.ok && latest.value.lookups.length > 0; round++) {
    const options = { nearPath: diffsIn(pieces)[0]?.path ?? "", maxBytes: MAX_ANSWER_BYTES };
    for (const lookup of latest.value.lookups.slice(0, MAX_LOOKUPS_A_ROUND)) {
      fetched.addAnswer(await answerLookup(finder.codebase, lookup, options));
    }
    latest = await (round < MAX_LOOKUP_ROUNDS
      ? askFinder(finder, { user: withFetched(LOOKUP_INVITATION), mayLookUp: true })
      : askForFindings(finder, withFetched()));
    reading = extend(reading, latest, "A thorough reading stopped after its lookups");
  }

  const candidates = fitBytes(listCandidates(reading), halfOfSpareBytes) || "None.";
  const user = withFetched(section("Found so far", "candidates", candidates), SECOND_LOOK_TASK);
  return extend(reading, await askForFindings(finder, user), "The second look at a pass failed");
};

/** A model that still asks for code has not said that there is nothing to find. */
async function askForFindings(finder: Finder, text: string): Promise<Reply<FinderReply>> {
  const reply = await askFinder(finder, { user: joinSections([text, NO_MORE_LOOKUPS]) });
  if (!reply.ok || reply.value.lookups.length === 0 || reply.value.candidates.length > 0) return reply;
  return { ok: false, cause: "malformed", message: "The model kept asking for code.", usage: reply.usage };
}

function listCandidates(reading: Reading): string {
  const candidates = reading.ok ? reading.value.candidates : [];
  return candidates.map(({ path, startLine, title }) => `${path}:${startLine} ${title}`).join("\n");
}

/** A later call that fails does not take back what earlier ones found. */
function extend(reading: Reading, next: Reply<FinderReply>, fault: string): Reading {
  const usage = addUsage(reading.usage, next.usage);
  if (!reading.ok || !next.ok) {
    return {
      ...reading,
      usage,
      faults: [...(reading.faults ?? []), ...(next.ok ? [] : [`${fault}: ${next.message}`])],
    };
  }
  const value: FinderReply = {
    summary: reading.value.summary || next.value.summary,
    candidates: [...reading.value.candidates, ...next.value.candidates],
    malformed: [...reading.value.malformed, ...next.value.malformed],
    lookups: [],
  };
  return { ...reading, value, usage };
}
