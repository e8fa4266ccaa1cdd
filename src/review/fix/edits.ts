import { linesHolding, placeEdits, type Edit, type Placement } from "../../code/edits.ts";
import type { Change } from "../../core/change.ts";
import { messageOf, unlessForgeFails } from "../../core/error.ts";
import { fitBytes, joinSections, section } from "../../core/fence.ts";
import type { Finding } from "../../core/finding.ts";
import type { Tracked } from "../../findings/memory.ts";
import type { ModelSession } from "../model-session.ts";
import { intentSection } from "../prompt/instructions.ts";
import { openReader } from "../recall.ts";
import { testSections } from "../reproduce/run-test.ts";
import { fixTask } from "../reproduce/task.ts";
import type { Session } from "../session.ts";
import { askWithLookups, type Question } from "../verify/ask-with-lookups.ts";
import { claimSection, diffSection } from "../verify/context.ts";

const MAX_INTENT_BYTES = 1000;

export type ReadBytes = (path: string) => Promise<Buffer | undefined>;
export type Fix = { edits: Edit[] } & (Placement | { ok: false; reason: "refused" | "no-answer"; message: string });

/** Notes which of several equal lines each suggestion is for, since a later edit may move them or change one. */
export async function withCopies(tracked: Tracked[], change: Change, session: Session): Promise<Tracked[]> {
  if (tracked.length === 0) return tracked;
  const reader = await openReader(change, session);
  const note = async (each: Tracked): Promise<Tracked> => {
    const { path, side, snippet, suggestion, startLine } = each.finding;
    if (suggestion === null || each.provenAt !== session.head) return each;
    const text = await reader.read(path, side).catch(unlessForgeFails);
    const lines = linesHolding(text ?? "", snippet);
    if (!lines.includes(startLine)) return each;
    const copy = lines.length > 1 ? { index: lines.indexOf(startLine), count: lines.length } : undefined;
    return copy || each.finding.copy ? { ...each, finding: { ...each.finding, copy } } : each;
  };
  return Promise.all(tracked.map(note));
}

/** Undefined if there is no suggestion. */
export async function placeSuggestion(finding: Finding, read: ReadBytes): Promise<Fix | undefined> {
  const { path, side, snippet: quote, suggestion: replacement, copy } = finding;
  if (replacement === null || side === "LEFT") return undefined;
  return place([{ path, quote, replacement, wholeLines: true, copy }], read);
}

/** Has the model write edits, and places them. `last` is the fix before, which did not do. Never rejects. */
export async function writeFix(
  finding: Finding,
  last: { problem: string; output?: string; edits?: Edit[] },
  read: ReadBytes,
  models: ModelSession,
): Promise<Fix> {
  const { test, output = "" } = finding.reproduction?.status === "reproduced" ? finding.reproduction : {};
  const question = questionAbout(finding, models, (maxBytes) => [
    test ? testSections("A test that the fix must make pass", test, last.output || output, maxBytes) : "",
    section(
      "Your last edits, which were not applied",
      "edits",
      last.edits?.length ? fitBytes(JSON.stringify(last.edits), maxBytes / 8) : "",
    ),
    section("Why you are asked", "problem", last.problem),
  ]);
  const reply = await askWithLookups(fixTask(models.profiles, models.settings), question, models);
  if (reply.ok && reply.value.edits.length > 0) return place(reply.value.edits, read);
  return { ok: false, reason: "no-answer", message: reply.ok ? "The model wrote no fix." : reply.message, edits: [] };
}

/** The finding and its change, then `more`. */
export function questionAbout(
  finding: Finding,
  { change }: ModelSession,
  more: (maxBytes: number) => string[],
): Question {
  const file = change.files.find(({ path }) => path === finding.path);
  const texts: Question["texts"] = (maxBytes) => ({
    shared: intentSection(change, MAX_INTENT_BYTES),
    preamble: joinSections([
      claimSection(finding, maxBytes),
      diffSection([finding], file, maxBytes),
      ...more(maxBytes),
    ]),
  });
  return { finding, lookups: [], texts };
}

async function place(edits: Edit[], read: ReadBytes): Promise<Fix> {
  try {
    return { edits, ...(await placeEdits(edits, read)) };
  } catch (error) {
    return { edits, ok: false, reason: "refused", message: messageOf(error) };
  }
}
