import { unlessForgeFails } from "../../core/error.ts";
import type { Finding } from "../../core/finding.ts";
import type { FileReader } from "../../findings/follow-lines.ts";
import { hashFilesOf, withCurrentText } from "../../findings/follow.ts";
import { asReason, closeOnEvidence, type Tracked } from "../../findings/memory.ts";
import type { ModelSession } from "../model-session.ts";
import { languageNotice } from "../prompt/instructions.ts";
import { askWithLookups } from "./ask-with-lookups.ts";
import { claimSection, diffSection } from "./context.ts";
import { recheckTask } from "./task.ts";

/** Checks an earlier finding against the code as it is now. Only a positive verdict counts; without one it is unchanged. */
export async function recheck(
  tracked: Tracked,
  reader: FileReader,
  models: ModelSession | undefined,
): Promise<Tracked> {
  const { finding, head } = tracked;
  // Code that merely could not be read would look as if it were gone, and the finding with it.
  if ((await hashFilesOf(finding, reader).catch(unlessForgeFails)) === undefined) return tracked;
  if (await wentWithItsFile(finding, reader)) return closeOnEvidence(tracked, "fixed", "Its file was deleted.");
  if (!models) return tracked;

  const { change, profiles, settings } = models;
  const claim = asOldClaim(finding);
  const file = change.files.find(({ path }) => path === finding.path);
  const texts = (maxBytes: number): { shared: string; preamble: string } => ({
    shared: languageNotice(settings),
    preamble: `${claimSection(claim, maxBytes)}\n\n${diffSection([claim], file, maxBytes)}`,
  });
  const reply = await askWithLookups(recheckTask(profiles, settings), { finding: claim, lookups: [], texts }, models);
  if (!reply.ok || reply.value.grounded === undefined) return tracked;
  const { grounded, explanation, lookups } = reply.value;
  if (grounded)
    return { ...tracked, finding: await withCurrentText(finding, reader), provenAt: head, needsRecheck: false };
  // A model that still asks for code has not seen the fix.
  return lookups.length > 0 ? tracked : closeOnEvidence(tracked, "fixed", asReason(explanation));
}

/**
 * Code that was moved has been followed by now, so a finding left in a deleted file went with it. The verifier would
 * be shown nothing, and so could not tell. A finding about removed lines is as true as before.
 */
async function wentWithItsFile({ path, side }: Finding, reader: FileReader): Promise<boolean> {
  if (side === "LEFT") return false;
  const file = reader.files.find((candidate) => candidate.path === path);
  return file ? file.status === "deleted" : (await reader.read(path, side)) === undefined;
}

/** Old evidence is a place to look, no longer a fact. */
function asOldClaim(finding: Finding): Finding {
  const evidence = finding.evidence.map((item) => ({ ...item, snippet: "(no longer there)" }));
  return { ...finding, suggestion: null, evidence };
}
