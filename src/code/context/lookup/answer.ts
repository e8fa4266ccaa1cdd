import type { Declaration } from "../../syntax/declaration.ts";
import type { Codebase } from "../codebase.ts";
import type { Excerpt } from "../excerpt.ts";

export interface Question {
  codebase: Codebase;
  query: string;
  /** The file that the claim is about. */
  nearPath: string;
  /** For the excerpts. */
  maxBytes: number;
}

export interface Answer {
  excerpts: Excerpt[];
  /** Sentences, the most important first. */
  notes: string[];
}

/** Far more than an answer shows: a search runs in path order, and the best match may come last. */
export const MAX_MATCHES = 5000;

export const INCOMPLETE = "The search was incomplete, so there may be more.";

const MAX_LISTED_PLACES = 12;
const MAX_LISTED_MEMBERS = 60;

/** A sentence that names places which were not shown; none if there are none. */
export function listPlaces(opening: string, places: { path: string; line: number }[]): string[] {
  if (places.length === 0) return [];
  const listed = places.slice(0, MAX_LISTED_PLACES).map(({ path, line }) => `${path}:${line}`);
  return [`${opening} (${places.length}): ${listed.join(", ")}${places.length > listed.length ? ", …" : "."}`];
}

export function shows(excerpts: Excerpt[], path: string, line: number): boolean {
  return excerpts.some((excerpt) => excerpt.path === path && excerpt.startLine <= line && line <= excerpt.endLine);
}

/** A table of contents for what did not fit, by which a model can ask for the part that it needs. */
export function listMembers(declarations: Declaration[], afterLine: number): string[] {
  const units = declarations.filter(
    ({ kind, name, lastLine, parent }) =>
      lastLine > afterLine && name !== "" && kind !== "value" && parent?.kind !== "function",
  );
  if (units.length === 0) return [];
  const listed = units
    .slice(0, MAX_LISTED_MEMBERS)
    .map(({ name, firstLine, lastLine }) => `${name} ${firstLine}-${lastLine}`);
  return [`The rest declares: ${listed.join(", ")}${units.length > listed.length ? ", …" : "."}`];
}
