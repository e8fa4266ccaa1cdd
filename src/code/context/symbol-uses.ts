import type { FileDiff } from "../../core/change.ts";
import { clip } from "../../core/text.ts";
import { byteLength } from "../../core/tokens.ts";
import { declaredBy, isComment, isImport } from "../syntax/line-shapes.ts";
import { inTurns } from "./budget.ts";
import type { ChangedSymbol } from "./changed-symbols.ts";
import { openIfReadable, type Codebase } from "./codebase.ts";
import { holdsWord, sortByOrder, type Hit } from "./hits.ts";
import { folderDistance, isProse, moduleNameOf, remotenessOf, shareLanguage } from "./paths.ts";

const TITLE =
  "Unchanged lines that mention a name which this change removed or declared differently (matched by name):";

export const MAX_SYMBOLS = 20;
const MAX_MATCHES = 3000;
const MAX_USES_EACH = 5;
/** Each is read and redacted, which costs more than the search. */
const MAX_FILES_READ = 12;
/** With more mentions than this, the few that we could show say nothing. */
const TOO_COMMON = 150;
const MAX_USE_LENGTH = 160;
const MIN_NAME_LENGTH = 3;
const EVERYDAY_NAMES = new Set(
  "add args body close config ctx data default err error exports get id index init key len length list main name new next options path read result run set size start state string test text type value write".split(
    " ",
  ),
);

export function isWorthSearching({ name }: ChangedSymbol): boolean {
  return name.length >= MIN_NAME_LENGTH && !EVERYDAY_NAMES.has(name.toLowerCase()) && !/^__\w+__$/.test(name);
}

/** A short list of unchanged places that use the symbols, from one search. `shown` is the diff that the model sees. */
export async function describeUses(
  codebase: Codebase,
  symbols: ChangedSymbol[],
  shown: FileDiff[],
  maxBytes: number,
): Promise<string> {
  if (symbols.length === 0 || maxBytes <= TITLE.length) return "";

  const texts = [...new Set(symbols.map(({ name }) => name))];
  const { matches } = await codebase.search({ texts, wholeWord: true, maxMatches: MAX_MATCHES, quick: true });
  const isUnseen = unseenLines(codebase.files, shown);
  const lists = symbols.map((symbol) => ({ symbol, ...usesOf(symbol, matches, isUnseen), lines: [] as string[] }));

  const filesRead = new Set<string>();
  let room = maxBytes - TITLE.length;
  for (const { list, hit } of inTurns(
    lists.map((list) => list.uses.slice(0, MAX_USES_EACH).map((hit) => ({ list, hit }))),
  )) {
    if (!filesRead.has(hit.path) && filesRead.size >= MAX_FILES_READ) continue;
    filesRead.add(hit.path);
    const line = await describeUse(codebase, list.symbol, hit, list.isAmbiguous);
    const bytes = byteLength(
      `\n${line}${list.lines.length === 0 ? `\n${headingOf(list.symbol, list.uses.length)}` : ""}`,
    );
    if (!line || bytes > room) continue;
    list.lines.push(line);
    room -= bytes;
  }
  const sections = lists
    .filter(({ lines }) => lines.length > 0)
    .flatMap(({ symbol, uses, lines }) => [headingOf(symbol, uses.length), ...lines]);
  return sections.length > 0 ? [TITLE, ...sections].join("\n") : "";
}

function headingOf({ label, fate, path }: ChangedSymbol, mentions: number): string {
  return `${label}, ${fate} in ${path}${mentions > MAX_USES_EACH ? ` (some of ${mentions} mentions)` : ""}:`;
}

/** `isAmbiguous`: other files declare the same name. */
function usesOf(
  symbol: ChangedSymbol,
  matches: Hit[],
  isUnseen: (hit: Hit) => boolean,
): { uses: Hit[]; isAmbiguous: boolean } {
  const mentions = matches.filter(
    (hit) => holdsWord(hit.text, symbol.name) && isInReach(symbol, hit.path) && !isComment(hit.text),
  );
  if (mentions.length > TOO_COMMON) return { uses: [], isAmbiguous: true };

  const unseen = mentions.filter(isUnseen);
  const declares = (hit: Hit): boolean => declaredBy(hit.text)?.name === symbol.name;
  // Overrides and prototypes must follow a changed method, so they count, though after the callers.
  const order = (hit: Hit): number[] => [
    remotenessOf(hit.path),
    Number(declares(hit) || isImport(hit.text)),
    folderDistance(symbol.path, hit.path),
  ];
  const uses = sortByOrder(
    unseen.filter((hit) => hit.path !== symbol.path || !declares(hit)),
    order,
  );
  return {
    uses,
    isAmbiguous:
      unseen.some((hit) => hit.path !== symbol.path && declares(hit) && !hit.text.trimEnd().endsWith(";")) ||
      /^[a-z]+$/i.test(symbol.name),
  };
}

function isInReach({ reach, path: home }: ChangedSymbol, path: string): boolean {
  if (reach === "file") return path === home;
  return shareLanguage(home, path) && !isProse(path) && (reach === "anywhere" || folderDistance(home, path) === 0);
}

/** Empty unless the redacted file bears the match out and, for an ambiguous name, knows the symbol's type or module. */
async function describeUse(codebase: Codebase, symbol: ChangedSymbol, hit: Hit, isAmbiguous: boolean): Promise<string> {
  const file = await openIfReadable(codebase, hit.path, "RIGHT");
  const text = file?.lines[hit.line - 1];
  if (!file || !text?.includes(symbol.name)) return "";
  const isRelated = hit.path === symbol.path || holdsWord(file.text, symbol.owner ?? moduleNameOf(symbol.path));
  return isAmbiguous && !isRelated ? "" : `  ${hit.path}:${hit.line} | ${clip(text.trim(), MAX_USE_LENGTH)}`;
}

/** Neither added by the change nor visible in this part of its diff. */
function unseenLines(wholeDiff: FileDiff[], shown: FileDiff[]): (hit: Hit) => boolean {
  const added = new Map(wholeDiff.map((file) => [file.path, file.addedRanges]));
  const hunks = new Map(shown.map((file) => [file.path, file.hunks]));
  return ({ path, line }) =>
    !added.get(path)?.some(([first, last]) => first <= line && line <= last) &&
    !hunks.get(path)?.some(({ newStart, newCount }) => newStart <= line && line < newStart + newCount);
}
