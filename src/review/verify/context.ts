import type { Codebase } from "../../code/context/codebase.ts";
import { enclosingCode } from "../../code/context/enclosing.ts";
import type { Excerpt } from "../../code/context/excerpt.ts";
import { answerLookup } from "../../code/context/lookups.ts";
import { createShownCode } from "../../code/context/shown-code.ts";
import { mapRange } from "../../code/diff/map-range.ts";
import { renderDiff, renderedBytes } from "../../code/diff/render.ts";
import { sliceDiff } from "../../code/diff/slice.ts";
import type { FileDiff } from "../../core/change.ts";
import { fitBytes, joinSections, section } from "../../core/fence.ts";
import { placeOf, type Finding, type Place } from "../../core/finding.ts";
import type { Lookup } from "../../core/lookup.ts";
import { byteLength } from "../../core/tokens.ts";

/** The first call gets what most claims need. The model can ask for more, and then gets it at greater length. */
const BYTES = { claim: 16_000, diff: 1500, enclosing: 2600, rewritten: 7000, evidence: 700, hint: 1600, answer: 3000 };
/** No part takes more of a small window than this. */
const MAX_SHARE = 0.22;
const DIFF_BYTES_A_FURTHER_CLAIM = 300;
const MAX_LOOKUPS_A_ROUND = 4;
/** Tried in turn, until the diff round the claims fits. */
const DIFF_REACH_LINES = [120, 60, 30, 20, 12, 8, 4, 0];

function bytesFor(part: keyof typeof BYTES, maxBytes: number): number {
  return Math.floor(Math.min(BYTES[part], maxBytes * MAX_SHARE));
}

/** A claim and the real code that bears on it. It grows as lookups are answered. */
export interface VerifierContext {
  /** Answers those lookups that are new, and says whether there were any. */
  fetch(lookups: Lookup[]): Promise<boolean>;
  text(): string;
}

export interface ContextInput {
  finding: Finding | undefined;
  /** Sections that come before the code: the claim, and what is known around it. */
  preamble: string;
  /** Answered at once, so that most claims need no second call. */
  lookups: Lookup[];
  codebase: Codebase;
  maxBytes: number;
}

export async function openVerifierContext(input: ContextInput): Promise<VerifierContext> {
  const { finding, preamble, codebase, maxBytes } = input;
  const code = createShownCode(maxBytes - byteLength(preamble));
  const limit = (part: keyof typeof BYTES): number => Math.min(bytesFor(part, maxBytes), code.freeBytes());
  const around = async (place: Place | undefined, part: keyof typeof BYTES): Promise<Excerpt[]> => {
    const excerpt = place && (await enclosingCode(codebase, place, limit(part)));
    return excerpt ? [excerpt] : [];
  };

  const file = codebase.files.find(({ path }) => path === finding?.path);
  // An earlier finding's lines may have been rewritten, so its place is only roughly known.
  const own = finding?.state === "standing" ? "rewritten" : "enclosing";
  code.add("The code as it is now", await around(finding && placeNow(finding, file), own));
  for (const item of finding?.evidence ?? []) {
    const excerpts = await around(placeOf(item), "evidence");
    const cited = excerpts.length > 0 ? excerpts : [{ ...placeOf(item), text: item.snippet }];
    code.add(`Cited: ${item.path}:${item.startLine}`, cited);
  }
  // For lines that are still there, the diff shows what they were.
  if (finding?.side === "LEFT") code.add("The same place before the change", await around(finding, "enclosing"));

  const asked = new Set<string>();
  const fetch = async (lookups: Lookup[], part: "hint" | "answer"): Promise<boolean> => {
    const askedBefore = asked.size;
    for (const lookup of lookups) {
      const key = `${part} ${lookup.kind} ${lookup.query}`;
      if (asked.has(key) || asked.size - askedBefore >= MAX_LOOKUPS_A_ROUND) continue;
      asked.add(key);
      code.addAnswer(await answerLookup(codebase, lookup, { nearPath: finding?.path ?? "", maxBytes: limit(part) }));
    }
    return asked.size > askedBefore;
  };
  await fetch(input.lookups, "hint");
  return {
    fetch: (lookups) => fetch(lookups, "answer"),
    text: () => joinSections([preamble, section("From the repository", "code", code.text())]),
  };
}

export function claimSection(finding: Finding, maxBytes: number): string {
  const { path, side, startLine, endLine, title, message, category, severity, snippet, suggestion } = finding;
  const lines = [
    `Place: ${path}:${startLine}-${endLine}${side === "LEFT" ? " (removed lines)" : ""}`,
    `Title: ${title}`,
    `Rated: ${severity}, ${category}`,
    `Comment: ${message}`,
    ...(finding.symptoms ?? []).map((other) => `Another symptom: ${other.title}. ${other.message}`),
    `Quoted lines:\n${snippet}`,
    ...(suggestion === null ? [] : [`Suggested replacement for those lines:\n${suggestion || "(delete them)"}`]),
  ];
  return section("The claim", "claim", fitBytes(lines.join("\n"), bytesFor("claim", maxBytes)));
}

/** The change to one file, near these claims on it. The claims share the text, and so a provider's cache of it. */
export function diffSection(claims: Finding[], file: FileDiff | undefined, maxBytes: number): string {
  const part = claims.some(({ state }) => state === "standing") ? "rewritten" : "diff";
  const wanted = BYTES[part] + DIFF_BYTES_A_FURTHER_CLAIM * (claims.length - 1);
  const text = file
    ? diffAround(claims, file, Math.min(wanted, maxBytes * MAX_SHARE))
    : "It is not part of the change.";
  return section("What the change did to the claim's file", "diff", text);
}

function diffAround(claims: Place[], file: FileDiff, maxBytes: number): string {
  if (file.status === "added") return "It is a new file.";
  if (renderedBytes(file) <= maxBytes) return renderDiff(file);
  let near = file;
  for (const reach of DIFF_REACH_LINES) {
    const isNear = (line: number, { startLine, endLine }: Place): boolean =>
      line >= startLine - reach && line <= endLine + reach;
    near = sliceDiff(
      near,
      (line) => claims.some((at) => isNear(at.side === "LEFT" ? line.oldLine : line.newLine, at)),
      0,
    );
    if (renderedBytes(near) <= maxBytes) break;
  }
  return `${fitBytes(renderDiff(near), maxBytes)}[The change to this file goes on beyond these lines.]`;
}

function placeNow(place: Place, file: FileDiff | undefined): Place | undefined {
  if (!file || place.side === "RIGHT") return place;
  const [startLine, endLine] = mapRange(file, [place.startLine, place.endLine], "LEFT").range;
  return file.status === "deleted" ? undefined : { path: place.path, side: "RIGHT", startLine, endLine };
}
