import { ancestorsOf, type Declaration } from "../../syntax/declaration.ts";
import { declaredBy, isComment, isImport } from "../../syntax/line-shapes.ts";
import type { Codebase, CodeFile } from "../codebase.ts";
import { holdsWord, sortByOrder, type Hit } from "../hits.ts";
import { isProse, moduleNameOf } from "../paths.ts";
import { MAX_MATCHES } from "./answer.ts";
import type { Nearness } from "./nearness.ts";
import { bareName, type SymbolQuery } from "./symbol-query.ts";

export interface Definition {
  file: CodeFile;
  unit: Declaration;
}

export interface DefinitionSearch {
  /** Best first. */
  definitions: Definition[];
  /** Lines that look like further definitions, in files that were not parsed. */
  unexamined: Hit[];
  hits: Hit[];
  complete: boolean;
}

export interface Scope {
  codebase: Codebase;
  nearPath: string;
  nearness: Nearness;
}

/** Parsing goes on past the first only while nothing convincing has been found. */
const FILES_PARSED = { first: 3, most: 10 };
const KEYWORDS = [
  "def",
  "def self.",
  "class",
  "func",
  "fn",
  "function",
  "type",
  "struct",
  "interface",
  "enum",
  "trait",
  "const",
  "define",
  "fun",
  "void",
];

const DECLARES = 0;
const DECLARES_FIELD = 1;
const MAY_DECLARE = 2;
const MENTIONS = 3;

/** No index: one search, and then only the files whose matching lines look most like a definition are parsed. */
export async function findDefinitions(scope: Scope, symbol: SymbolQuery): Promise<DefinitionSearch> {
  const { hits, complete } = await searchName(scope.codebase, bareName(symbol.name));
  const looks = new Map(hits.map((hit) => [hit, lookOf(hit, bareName(symbol.name))]));
  const ranked = sortByOrder(
    hits.filter(({ path }) => !isProse(path)),
    (hit) => [
      Number(looks.get(hit) === MENTIONS),
      Number(!hintsAt(hit, symbol.qualifier)),
      looks.get(hit) ?? MENTIONS,
      ...scope.nearness.orderOf(hit.path),
    ],
  );

  const examined = new Set<string>();
  const definitions: Definition[] = [];
  const isSettled = (): boolean =>
    definitions.some((found) => found.unit.kind !== "prototype" && isOwnedAsAsked(found, symbol));
  const examine = async (paths: string[], atLeast = 0): Promise<void> => {
    const fresh = [...new Set(paths)].filter((path) => !examined.has(path)).slice(0, FILES_PARSED.most);
    for (const [index, path] of fresh.entries()) {
      if (index >= atLeast && isSettled()) return;
      examined.add(path);
      definitions.push(...(await definitionsIn(await scope.codebase.open(path, "RIGHT"), symbol.name)));
    }
  };

  const pathsThat = (test: (look: number | undefined) => boolean): string[] =>
    ranked.filter((hit) => test(looks.get(hit))).map(({ path }) => path);
  await examine([scope.nearPath], 1);
  await examine(
    pathsThat((look) => look === DECLARES),
    FILES_PARSED.first,
  );
  if (!isSettled() && symbol.qualifier) await examine(await homesOf(scope, symbol.qualifier));
  if (!isSettled()) await examine(pathsThat((look) => look === DECLARES_FIELD || look === MAY_DECLARE));
  if (!complete && !isSettled())
    await examine((await scope.codebase.list("RIGHT")).filter((path) => scope.nearness.isImported(path)));

  const unexamined = ranked.filter((hit) => looks.get(hit) === DECLARES && !examined.has(hit.path));
  return {
    definitions: sortByOrder(definitions, (found) => orderOf(found, symbol, scope)),
    unexamined,
    hits,
    complete,
  };
}

/** A very common name overflows the search, so its definitions are then searched for by their keywords. */
async function searchName(codebase: Codebase, name: string): Promise<{ hits: Hit[]; complete: boolean }> {
  const { matches, complete } = await codebase.search({ texts: [name], wholeWord: true, maxMatches: MAX_MATCHES });
  if (complete) return { hits: matches, complete };

  const texts = [
    ...KEYWORDS.map((keyword) => `${keyword}${keyword.endsWith(".") ? "" : " "}${name}`),
    ` ${name}(`,
    `*${name}(`,
  ];
  const narrowed = await Promise.all([
    codebase.search({ texts: texts.slice(0, KEYWORDS.length), wholeWord: true, maxMatches: MAX_MATCHES }),
    codebase.search({ texts: texts.slice(KEYWORDS.length), wholeWord: false, maxMatches: MAX_MATCHES }),
  ]);
  const all = [...matches, ...narrowed.flatMap((result) => result.matches)];
  return { hits: [...new Map(all.map((hit) => [`${hit.line}:${hit.path}`, hit])).values()], complete };
}

function lookOf({ text }: Hit, name: string): number {
  if (isComment(text) || isImport(text)) return MENTIONS;
  const shape = declaredBy(text);
  if (shape && bareName(shape.name) === name)
    return shape.kind === "prototype" || shape.kind === "scope" ? MAY_DECLARE : DECLARES;

  // Fields, constants and enum members: the name opens its line, is assigned, or closes a declaration.
  const at = text.indexOf(name);
  const [before, after] = [text.slice(0, at).trim(), text.slice(at + name.length, at + name.length + 40)];
  const isOpening =
    /^(|self\.|this\.|[@#$]|readonly|static|pub|public|private|protected|export|async|get|case|var|const)$/.test(
      before,
    );
  const isAssigned = /^\s*(=(?!=)|:=)/.test(after);
  if (isOpening && (isAssigned || /^(:\s*| +)[\w*[]/.test(after))) return DECLARES_FIELD;
  const isClosing = /^(\[\w*\])?;|^\)\(/.test(after) && !/[=.]|->|return/.test(before);
  return (isOpening && !/^(\.|\(.*;)/.test(after)) || isAssigned || isClosing || /^(attr_|alias|scope)/.test(before)
    ? MAY_DECLARE
    : MENTIONS;
}

function hintsAt({ path, text }: Hit, qualifier: string | undefined): boolean {
  return qualifier !== undefined && (holdsWord(text, qualifier) || isNamedFor(path, qualifier));
}

function isNamedFor(path: string, qualifier: string): boolean {
  return plain(moduleNameOf(path)) === plain(qualifier);
}

/** `UserStore`, `userStore`, `user_store` and `user-store` are one name. */
function plain(name: string): string {
  return name.toLowerCase().replace(/[_-]/g, "");
}

/** The files that declare a type. */
async function homesOf({ codebase, nearness }: Scope, type: string): Promise<string[]> {
  const texts = ["class", "struct", "interface", "enum", "trait", "type", "module", "impl", "const"].map(
    (keyword) => `${keyword} ${type}`,
  );
  const { matches } = await codebase.search({ texts, wholeWord: true, maxMatches: MAX_MATCHES });
  const declaring = matches.filter(({ text }) => declaredBy(text)?.name === type);
  return sortByOrder(declaring, ({ path }) => nearness.orderOf(path)).map(({ path }) => path);
}

export async function definitionsIn(file: CodeFile | undefined, name: string): Promise<Definition[]> {
  if (!file?.text.includes(bareName(name))) return [];
  const { declarations } = await file.outline();
  const exact = declarations.filter((unit) => unit.name === name);
  const units = exact.length > 0 ? exact : declarations.filter((unit) => bareName(unit.name) === bareName(name));
  return units.map((unit) => ({ file, unit }));
}

/** True also when no owner was asked for. */
export function isOwnedAsAsked({ file, unit }: Definition, { qualifier }: SymbolQuery): boolean {
  if (qualifier === undefined) return true;
  const owners = [unit.owner ?? "", ...ancestorsOf(unit).map(({ name }) => name)];
  if (owners.some((owner) => plain(owner) === plain(qualifier))) return true;
  return unit.owner === undefined && (isNamedFor(file.path, qualifier) || file.lines.includes(`package ${qualifier}`));
}

function orderOf(found: Definition, symbol: SymbolQuery, { nearness }: Scope): number[] {
  const { kind, parent } = found.unit;
  const [foreignness = 0, ...closeness] = nearness.orderOf(found.file.path);
  // An assignment in a method or a key in a literal is the weakest kind of definition.
  const isIncidental = kind === "value" && (parent?.kind === "function" || parent?.kind === "value");
  const weakness = kind === "scope" ? 3 : isIncidental ? 2 : Number(kind === "prototype");
  return [Number(!isOwnedAsAsked(found, symbol)), foreignness, weakness, ...closeness];
}
