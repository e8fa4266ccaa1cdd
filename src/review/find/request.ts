import type { Codebase } from "../../code/context/codebase.ts";
import { describeSurroundings } from "../../code/context/surroundings.ts";
import { joinSections, section } from "../../core/fence.ts";
import { renderDiff } from "../../code/diff/render.ts";
import { diffsIn, totalBytes, type Piece } from "../plan/pass.ts";
import type { FinderPrompt } from "./finder-prompt.ts";
import { SUMMARIES_NOTICE } from "./prompt.ts";
import { contextBytes } from "./limits.ts";

/** The one-off part of a finder's request. */
export async function describePass(pieces: Piece[], prompt: FinderPrompt, codebase: Codebase): Promise<string> {
  const diffs = diffsIn(pieces);
  const summaries = pieces.flatMap((piece) => piece.summary ?? []);
  if (summaries.length > 0) {
    return joinSections([
      prompt.forFiles(diffs),
      SUMMARIES_NOTICE,
      section("Summaries", "summaries", summaries.join("\n")),
    ]);
  }

  const context = await describeSurroundings(codebase, diffs, contextBytes(prompt.roomBytes, totalBytes(pieces)));
  return joinSections([
    prompt.forFiles(diffs),
    section("Context: unchanged code, not part of the change", "context", context),
    section("The change to review", "diff", diffs.map(renderDiff).join("\n")),
  ]);
}
