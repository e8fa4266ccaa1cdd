import type { FileDiff } from "../../../core/change.ts";
import { linesOf } from "../../diff/hunk.ts";
import { ancestorsOf } from "../../syntax/declaration.ts";
import { declaredBy } from "../../syntax/line-shapes.ts";
import { bytesOfExcerpt, type Excerpt } from "../excerpt.ts";
import { fitExcerpt, wholeDeclaration } from "../fit.ts";
import { holdsWord, sortByOrder } from "../hits.ts";
import { INCOMPLETE, listMembers, listPlaces, shows, type Answer, type Question } from "./answer.ts";
import { definitionsIn, findDefinitions, isOwnedAsAsked, type Definition } from "./find-definitions.ts";
import { nearnessTo } from "./nearness.ts";
import { showSites } from "./sites.ts";
import { bareName, parseSymbol, type SymbolQuery } from "./symbol-query.ts";

const MAX_SHOWN = 4;
const MAX_OLD_FILES_PARSED = 3;
const MENTIONS_SHOWN = 2;

export async function answerDefinition(question: Question): Promise<Answer> {
  const { codebase, nearPath, maxBytes } = question;
  const symbol = parseSymbol(question.query);
  if (!symbol) return { excerpts: [], notes: ["Not found: the query holds no name."] };

  const nearness = await nearnessTo(codebase, nearPath);
  const { definitions, unexamined, hits, complete } = await findDefinitions({ codebase, nearPath, nearness }, symbol);
  const owned = definitions.filter((found) => isOwnedAsAsked(found, symbol));
  const removed = await removedDefinition(question, symbol);
  const removal = removed
    ? [`This change removed or renamed the definition of ${symbol.name} in ${removed.file.path}.`]
    : [];
  const doubt = complete ? [] : [INCOMPLETE];

  if (removed && owned.length === 0) {
    const answer = await showDefinitions([removed], maxBytes);
    return {
      excerpts: answer.excerpts,
      notes: [
        ...removal,
        "Shown as it was before the change.",
        ...listPlaces("The name is still defined at", definitions.map(placeOf)),
        ...doubt,
      ],
    };
  }
  if (definitions.length > 0) {
    const { excerpts, notes } = await showDefinitions(owned.length > 0 ? owned : definitions, maxBytes);
    // Namesakes in other types are noise once the one that was asked for is found.
    const namesakes =
      symbol.qualifier && owned.length > 0 ? owned.map(placeOf) : [...definitions.map(placeOf), ...unexamined];
    const others = namesakes.filter(({ path, line }) => !shows(excerpts, path, line));
    const mismatch =
      owned.length > 0
        ? []
        : [
            `No ${symbol.name} was found directly in ${symbol.qualifier}; these have the same name, and may be unrelated.`,
          ];
    return {
      excerpts,
      notes: [...removal, ...mismatch, ...doubt, ...notes, ...listPlaces("Other definitions of the name", others)],
    };
  }

  // An import, a parameter or a local variable: its first mention in the nearest file tells which.
  const mentions = sortByOrder(hits, ({ path }) => nearness.orderOf(path)).slice(0, MENTIONS_SHOWN);
  const { excerpts } = await showSites(codebase, mentions, bareName(symbol.name), maxBytes / 2);
  const hint =
    excerpts.length > 0 ? "It may be local, generated or from a dependency; its nearest mentions are shown." : "";
  return { excerpts, notes: [`Not found: no definition of ${symbol.name} in the repository.`, ...doubt, hint] };
}

/** The best one is cut if need be; the others are shown only whole. */
async function showDefinitions(definitions: Definition[], maxBytes: number): Promise<Answer> {
  const answer: Answer = { excerpts: [], notes: [] };
  let room = maxBytes;
  for (const { file, unit } of definitions.slice(0, 2 * MAX_SHOWN)) {
    if (answer.excerpts.length === MAX_SHOWN || shows(answer.excerpts, file.path, unit.nameLine)) continue;
    const within = ancestorsOf(unit);
    let excerpt: Excerpt | undefined = wholeDeclaration(file, unit, within, room);
    if (!excerpt && answer.excerpts.length === 0) {
      const { firstLine, lastLine } = unit;
      excerpt = fitExcerpt(file, { range: [firstLine, lastLine], focus: [firstLine, lastLine], within }, room);
      const members = (await file.outline()).declarations.filter(({ parent }) => parent === unit);
      answer.notes.push(
        `Cut: the definition runs to ${file.path}:${lastLine}.`,
        ...listMembers(members, excerpt?.endLine ?? 0),
      );
    }
    if (!excerpt) continue;
    answer.excerpts.push(excerpt);
    room -= bytesOfExcerpt(excerpt);
  }
  return answer;
}

/** One that a changed file had, and has no more. */
async function removedDefinition({ codebase }: Question, symbol: SymbolQuery): Promise<Definition | undefined> {
  const suspects = codebase.files.map((diff) => ({
    path: diff.path,
    lines: deletedLines(diff, bareName(symbol.name)),
  }));
  const ranked = sortByOrder(
    suspects.filter(({ lines }) => lines.length > 0),
    ({ lines }) => [Number(!lines.some((line) => declaredBy(line)?.name === symbol.name))],
  );
  for (const { path } of ranked.slice(0, MAX_OLD_FILES_PARSED)) {
    const before = await definitionsIn(await codebase.open(path, "LEFT"), symbol.name);
    if (before.length === 0) continue;
    const after = await definitionsIn(await codebase.open(path, "RIGHT"), symbol.name);
    const gone = before.find(
      (old) => isOwnedAsAsked(old, symbol) && !after.some(({ unit }) => unit.owner === old.unit.owner),
    );
    if (gone) return gone;
  }
  return undefined;
}

function deletedLines({ hunks }: FileDiff, word: string): string[] {
  return hunks
    .filter(({ body }) => body.includes(word))
    .flatMap((hunk) => [...linesOf(hunk)])
    .filter(({ marker, text }) => marker === "-" && holdsWord(text, word))
    .map(({ text }) => text);
}

function placeOf({ file, unit }: Definition): { path: string; line: number } {
  return { path: file.path, line: unit.nameLine };
}
