import type { Outline } from "../../syntax/declaration.ts";
import { declaredBy, isComment, isImport } from "../../syntax/line-shapes.ts";
import { holdsWord, sortByOrder, type Hit } from "../hits.ts";
import { isProse, moduleNameOf } from "../paths.ts";
import { INCOMPLETE, listPlaces, MAX_MATCHES, type Answer, type Question } from "./answer.ts";
import { nearnessTo, type Nearness } from "./nearness.ts";
import { showSites } from "./sites.ts";
import { bareName, parseSymbol } from "./symbol-query.ts";

/** After this many hits in one file, other files get their turn. */
const HITS_A_TURN = 2;
/** Hits in so few files can all be shown, and need no second search to rank them. */
const FEW_FILES = 8;

export async function answerReferences(question: Question): Promise<Answer> {
  const { codebase, nearPath, maxBytes } = question;
  const symbol = parseSymbol(question.query);
  if (!symbol) return { excerpts: [], notes: ["Not found: the query holds no name."] };
  const name = bareName(symbol.name);

  const { hits, complete } = await search(question, name, true);
  const uses = hits.filter(({ path, text }) => !isProse(path) && !isDeclarationOnly(text, name));
  const related = await filesMentioning(question, uses, symbol.qualifier ?? moduleNameOf(nearPath));
  const ranked = rank(uses, await nearnessTo(codebase, nearPath), ({ path, text }) => [
    Number(isComment(text) || isImport(text)),
    Number(path !== nearPath && related?.has(path) === false),
  ]);

  // Imports and comments prove little, so they are shown only when there is nothing else.
  const code = ranked.filter(({ text }) => !isComment(text) && !isImport(text));
  const sites = await showSites(codebase, code, name, maxBytes, (hit, outline) => isNoUse(hit, outline, name));
  const { excerpts, unshown } =
    sites.excerpts.length + sites.unshown.length > 0
      ? sites
      : await showSites(codebase, ranked, name, maxBytes, (hit, outline) => isDefinition(hit, outline, name));

  const isEmpty = excerpts.length + unshown.length === 0;
  const absence = hits.length > 0 ? `Not found: no code uses ${name}.` : `Not found: nothing mentions ${name}.`;
  return {
    excerpts,
    notes: [isEmpty ? absence : "", complete ? "" : INCOMPLETE, ...listPlaces("Cut. More places", unshown)],
  };
}

export async function answerSearch(question: Question): Promise<Answer> {
  const { codebase, query, nearPath, maxBytes } = question;
  // A search sees one line at a time.
  const text = query
    .split("\n")
    .map((line) => line.trim())
    .reduce((a, b) => (b.length > a.length ? b : a));
  const { hits, complete } = await search(question, text, false);
  const ranked = rank(hits, await nearnessTo(codebase, nearPath), (hit) => [Number(isComment(hit.text))]);
  const { excerpts, unshown } = await showSites(codebase, ranked, text, maxBytes);

  const absence =
    excerpts.length + unshown.length === 0
      ? "Not found: no line holds this text. The search is literal and case-sensitive."
      : "";
  const narrowing = text === query ? "" : "Only the longest line of the query was searched for.";
  return {
    excerpts,
    notes: [absence, narrowing, complete ? "" : INCOMPLETE, ...listPlaces("Cut. More places", unshown)],
  };
}

/** An overflowing search may not have reached the file that matters most, so that one is then searched by hand. */
async function search(
  { codebase, nearPath }: Question,
  text: string,
  wholeWord: boolean,
): Promise<{ hits: Hit[]; complete: boolean }> {
  const { matches, complete } = await codebase.search({ texts: [text], wholeWord, maxMatches: MAX_MATCHES });
  const near = complete ? undefined : await codebase.open(nearPath, "RIGHT");
  if (!near) return { hits: matches, complete };
  const nearHits = near.lines
    .map((line, index) => ({ path: nearPath, line: index + 1, text: line }))
    .filter((hit) => (wholeWord ? holdsWord(hit.text, text) : hit.text.includes(text)));
  return { hits: [...nearHits, ...matches.filter(({ path }) => path !== nearPath)], complete };
}

/** With hits in many files, those that also name the type or module are the likelier to mean our symbol. */
async function filesMentioning({ codebase }: Question, hits: Hit[], word: string): Promise<Set<string> | undefined> {
  if (new Set(hits.map(({ path }) => path)).size <= FEW_FILES || !/\w/.test(word)) return undefined;
  const { matches, complete } = await codebase.search({ texts: [word], wholeWord: true, maxMatches: MAX_MATCHES });
  return complete ? new Set(matches.map(({ path }) => path)) : undefined;
}

function rank(hits: Hit[], nearness: Nearness, weaknessOf: (hit: Hit) => number[]): Hit[] {
  const seen = new Map<string, number>();
  return sortByOrder(hits, (hit) => {
    const [isAside = 0, ...weakness] = weaknessOf(hit);
    const [foreignness = 0, ...closeness] = nearness.orderOf(hit.path);
    const earlier = seen.get(hit.path) ?? 0;
    seen.set(hit.path, earlier + 1 - isAside);
    return [isAside, foreignness, ...weakness, Math.floor(earlier / HITS_A_TURN), ...closeness];
  });
}

function isNoUse(hit: Hit, outline: Outline, name: string): boolean {
  return (
    isDefinition(hit, outline, name) || outline.imports.some(([first, last]) => first <= hit.line && hit.line <= last)
  );
}

function isDefinition({ line, text }: Hit, { declarations }: Outline, name: string): boolean {
  const unit = declarations.find((candidate) => candidate.nameLine === line && bareName(candidate.name) === name);
  // Setting a field, in a method or in a literal, is a use of it.
  const isAssignment = unit?.kind === "value" && (unit.parent?.kind === "function" || unit.parent?.kind === "value");
  return unit !== undefined && unit.kind !== "scope" && !isAssignment && mentionsOnce(text, name);
}

/** Only where a keyword says so: without its file's outline, `x and name(y)` looks like a typed declaration. */
function isDeclarationOnly(text: string, name: string): boolean {
  return (
    /\b(def|func|fn|fun|function|class|define)\b/.test(text) &&
    declaredBy(text)?.name === name &&
    mentionsOnce(text, name)
  );
}

function mentionsOnce(text: string, name: string): boolean {
  return text.split(/[^\p{L}\d_]+/u).filter((word) => word === name).length <= 1;
}
