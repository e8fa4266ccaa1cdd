import { placeEdits, type Placement } from "../../code/edits.ts";
import { messageOf } from "../../core/error.ts";
import { joinSections, section } from "../../core/fence.ts";
import type { Finding } from "../../core/finding.ts";
import type { ModelSession } from "../model-session.ts";
import { intentSection } from "../prompt/instructions.ts";
import { testSections } from "../reproduce/run-test.ts";
import { fixTask } from "../reproduce/task.ts";
import { askWithLookups, type Question } from "../verify/ask-with-lookups.ts";
import { claimSection, diffSection } from "../verify/context.ts";

const MAX_INTENT_BYTES = 1000;

export type ReadBytes = (path: string) => Promise<Buffer | undefined>;
export type Fix = Placement | { ok: false; reason: "refused" | "no-answer"; message: string };

/** Undefined if there is no suggestion. With `isInPlace` the finding's line tells equal lines apart. */
export async function placeSuggestion(finding: Finding, read: ReadBytes, isInPlace: boolean): Promise<Fix | undefined> {
  const { path, side, snippet: quote, suggestion: replacement, startLine } = finding;
  if (replacement === null || side === "LEFT") return undefined;
  const line = isInPlace ? startLine : undefined;
  return placeEdits([{ path, quote, replacement, wholeLines: true, line }], read).catch(refused);
}

/** Has the model write edits, and places them. `problem` is what was wrong with the fix before. Never rejects. */
export async function writeFix(finding: Finding, problem: string, read: ReadBytes, models: ModelSession): Promise<Fix> {
  const { test, output = "" } = finding.reproduction?.status === "reproduced" ? finding.reproduction : {};
  const question = questionAbout(finding, models, (maxBytes) => [
    test ? testSections("A test that the fix must make pass", test, output, maxBytes) : "",
    section("Why the last fix did not do", "problem", problem),
  ]);
  const reply = await askWithLookups(fixTask(models.profiles, models.settings), question, models);
  if (!reply.ok) return { ok: false, reason: "no-answer", message: reply.message };
  if (reply.value.edits.length === 0) return { ok: false, reason: "no-answer", message: "The model wrote no fix." };
  return placeEdits(reply.value.edits, read).catch(refused);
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

function refused(error: unknown): Fix {
  return { ok: false, reason: "refused", message: messageOf(error) };
}
