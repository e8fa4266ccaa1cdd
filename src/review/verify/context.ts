import type { Codebase } from "../../code/context/codebase.ts";
import { enclosingCode } from "../../code/context/enclosing.ts";
import type { Excerpt } from "../../code/context/excerpt.ts";
import { answerLookup } from "../../code/context/lookups.ts";
import { createShownCode } from "../../code/context/shown-code.ts";
import type { FileDiff } from "../../core/change.ts";
import { fitBytes, joinSections, section } from "../../core/fence.ts";
import type { Finding, Place } from "../../core/finding.ts";
import type { Lookup } from "../../core/lookup.ts";
import { renderDiff, renderedBytes } from "../../code/diff/render.ts";
import { byteLength } from "../../core/tokens.ts";
import { mapRange } from "../../code/diff/map-range.ts";
import { sliceDiff } from "../../code/diff/slice.ts";

/** Shares of the room. They leave about half of it for the rounds that may follow the first. */
const SHARE = { claim: 0.25, diff: 0.1, enclosing: 0.12, before: 0.08, evidence: 0.05, answer: 0.09 };
/** In a small window, the code at the claim comes first. */
const MIN_PART_BYTES = 1200;
const MAX_LOOKUPS_A_ROUND = 4;
/** Tried in turn, until the diff round the claim fits. */
const DIFF_REACH_LINES = [120, 60, 30, 12, 4, 0];

/** The claim and the real code that bears on it. It grows as lookups are answered. */
export interface VerifierContext {
  /** Answers those lookups that are new, and says whether there were any. */
  fetch(lookups: Lookup[]): Promise<boolean>;
  text(): string;
}

export interface ContextInput {
  finding: Finding;
  /** Sections that come before the code: the claim, and what is known around it. */
  preamble: string;
  files: FileDiff[];
  codebase: Codebase;
  maxBytes: number;
}

export async function openVerifierContext({
  finding,
  preamble,
  files,
  codebase,
  maxBytes,
}: ContextInput): Promise<VerifierContext> {
  const bytesFor = (part: keyof typeof SHARE): number => Math.floor(Math.max(MIN_PART_BYTES, maxBytes * SHARE[part]));
  const file = files.find(({ path }) => path === finding.path);
  const diff = file ? diffAround(finding, file, bytesFor("diff")) : "This file is not part of the change.";
  const opening = joinSections([preamble, section("What the change did to this file, near the claim", "diff", diff)]);
  const code = createShownCode(maxBytes - byteLength(opening));

  const around = async (place: Place | undefined, part: keyof typeof SHARE): Promise<Excerpt[]> => {
    const excerpt = place && (await enclosingCode(codebase, place, Math.min(bytesFor(part), code.freeBytes())));
    return excerpt ? [excerpt] : [];
  };
  const { after, before } = bothSides(finding, file);
  code.add("The code as it is now", await around(after, "enclosing"));
  for (const { snippet, side = "RIGHT", ...lines } of finding.evidence) {
    const place = { ...lines, side };
    const excerpts = await around(place, "evidence");
    code.add(`Cited: ${lines.path}:${lines.startLine}`, excerpts.length > 0 ? excerpts : [{ ...place, text: snippet }]);
  }
  code.add("The same place before the change", await around(before, "before"));

  const asked = new Set<string>();
  const fetch = async (lookups: Lookup[]): Promise<boolean> => {
    const askedBefore = asked.size;
    for (const lookup of lookups) {
      const key = `${lookup.kind} ${lookup.query}`;
      if (asked.has(key) || asked.size - askedBefore >= MAX_LOOKUPS_A_ROUND) continue;
      asked.add(key);
      const options = { nearPath: finding.path, maxBytes: Math.min(bytesFor("answer"), code.freeBytes()) };
      code.addAnswer(await answerLookup(codebase, lookup, options));
    }
    return asked.size > askedBefore;
  };
  return { fetch, text: () => joinSections([opening, section("From the repository", "code", code.text())]) };
}

export function claimSection(finding: Finding, maxBytes: number): string {
  const { path, side, startLine, endLine, title, message, category, severity, snippet, suggestion } = finding;
  const lines = [
    `Place: ${path}:${startLine}-${endLine}${side === "LEFT" ? " (removed lines)" : ""}`,
    `Title: ${title}`,
    `Rated: ${severity}, ${category}`,
    `Comment: ${message}`,
    `Quoted lines:\n${snippet}`,
    suggestion === null
      ? "No fix is suggested."
      : `Suggested replacement for those lines:\n${suggestion || "(delete them)"}`,
  ];
  return section("The claim", "claim", fitBytes(lines.join("\n"), Math.max(MIN_PART_BYTES, maxBytes * SHARE.claim)));
}

function bothSides(place: Place, file: FileDiff | undefined): { after?: Place; before?: Place } {
  if (!file) return { after: place };
  const [startLine, endLine] = mapRange(file, [place.startLine, place.endLine], place.side).range;
  const mapped = { path: place.path, startLine, endLine };
  return place.side === "RIGHT"
    ? { after: place, before: file.status === "added" ? undefined : { ...mapped, side: "LEFT" } }
    : { before: place, after: file.status === "deleted" ? undefined : { ...mapped, side: "RIGHT" } };
}

function diffAround({ side, startLine, endLine }: Place, file: FileDiff, maxBytes: number): string {
  if (renderedBytes(file) <= maxBytes) return renderDiff(file);
  let near = file;
  for (const reach of DIFF_REACH_LINES) {
    const isNear = (line: number): boolean => line >= startLine - reach && line <= endLine + reach;
    near = sliceDiff(near, (line) => isNear(side === "LEFT" ? line.oldLine : line.newLine), 0);
    if (renderedBytes(near) <= maxBytes) break;
  }
  return `${fitBytes(renderDiff(near), maxBytes)}[The change to this file goes on beyond these lines.]`;
}
