import type { Lookup } from "../../core/lookup.ts";
import { byteLength } from "../../core/tokens.ts";
import { clipBytes } from "./budget.ts";
import { type Codebase, openIfReadable } from "./codebase.ts";
import { bytesOfExcerpt, type Excerpt } from "./excerpt.ts";
import type { Answer, Question } from "./lookup/answer.ts";
import { answerDefinition } from "./lookup/definition.ts";
import { answerRead } from "./lookup/read.ts";
import { answerReferences, answerSearch } from "./lookup/references.ts";

export interface LookupAnswer {
  lookup: Lookup;
  excerpts: Excerpt[];
  /** Says when nothing was found, or the lookup was refused, or its answer is cut or incomplete. */
  note: string | undefined;
}

const ANSWERERS: Record<Lookup["kind"], (question: Question) => Promise<Answer>> = {
  definition: answerDefinition,
  references: answerReferences,
  search: answerSearch,
  read: (question) => answerRead(question, "RIGHT"),
  "read-base": (question) => answerRead(question, "LEFT"),
};

const SUBMODULE_MODE = "160000";
const MAX_QUERY_LENGTH = 500;
/** The part of the budget that is kept for the note. */
const NOTE_SHARE = 0.2;

/** The rendered excerpts and the note together take at most `maxBytes`. */
export function answerLookup(
  codebase: Codebase,
  lookup: Lookup,
  { nearPath, maxBytes }: { nearPath: string; maxBytes: number },
): Promise<LookupAnswer> {
  return codebase.memo(["lookup", lookup, nearPath, maxBytes], () => answer(codebase, lookup, nearPath, maxBytes));
}

async function answer(codebase: Codebase, lookup: Lookup, nearPath: string, maxBytes: number): Promise<LookupAnswer> {
  const query = lookup.query.trim();
  const { excerpts, notes } =
    query === "" || query.length > MAX_QUERY_LENGTH || query.includes("\0")
      ? { excerpts: [], notes: [`Refused: a query is text of 1 to ${MAX_QUERY_LENGTH} characters.`] }
      : await ANSWERERS[lookup.kind]({ codebase, query, nearPath, maxBytes: Math.floor(maxBytes * (1 - NOTE_SHARE)) });

  const told = await withSubmodules(codebase, lookup, notes);
  const cut = excerpts.some(({ partOf }) => partOf) && !notes.some((note) => note.startsWith("Cut"));
  const note = [...told, cut ? "Cut: long code is shown in part." : ""].filter(Boolean).join(" ");
  const room = maxBytes - excerpts.reduce((sum, excerpt) => sum + bytesOfExcerpt(excerpt), 0);
  return { lookup, excerpts, note: fitNote(note, room) || undefined };
}

/** We never read a submodule, so what is not found may well be in one. */
async function withSubmodules(codebase: Codebase, { kind, query }: Lookup, notes: string[]): Promise<string[]> {
  const isRead = kind === "read" || kind === "read-base";
  if (!notes.some((note) => note.startsWith("Not found"))) return notes;
  const declared = await openIfReadable(codebase, ".gitmodules", kind === "read-base" ? "LEFT" : "RIGHT");
  const submodules = new Set([
    ...(declared?.lines.flatMap((line) => /^\s*path\s*=\s*"?(.+?)"?\s*$/.exec(line)?.[1] ?? []) ?? []),
    ...codebase.files.filter(({ newMode }) => newMode === SUBMODULE_MODE).map(({ path }) => path),
  ]);
  const asked = query.replace(/^[\s`'"]*(?:\.\/)*|[:#].*|[\s`'"]+$/g, "") + "/";
  const home = isRead && [...submodules].find((path) => asked.startsWith(path + "/"));
  if (home) return [`Not read: this lies in the submodule ${home}, whose files are not available. It may well exist.`];
  if (isRead || submodules.size === 0) return notes;
  const caveat = `Submodules were not read, so it may be in one: ${[...submodules].join(", ")}.`;
  return [caveat, ...notes.map((note) => note.replace(/^Not found/, "No match elsewhere"))];
}

/** Cut between words, so that no place is left with half its line number. */
function fitNote(note: string, maxBytes: number): string {
  if (byteLength(note) <= maxBytes) return note;
  const start = clipBytes(note, maxBytes - byteLength("…"));
  const words = start.slice(0, Math.max(start.lastIndexOf(", ") + 2, start.lastIndexOf(". ") + 2));
  return start.length > 1 ? `${words.length > 1 ? words : start}…` : "";
}
