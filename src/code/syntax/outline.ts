import type { LineRange } from "../../core/change.ts";
import { splitLines } from "../../core/text.ts";
import { NO_MEMO, type Memo } from "../../ports/memo.ts";
import type { Declaration, DeclarationKind, Outline } from "./declaration.ts";
import { outlineByIndentation } from "./indentation.ts";
import { languageOf } from "./languages.ts";
import { commentStart } from "./line-shapes.ts";
import { withTree, type Node } from "./parse.ts";
import { RULES } from "./rules/by-language.ts";
import { field, type LanguageRules, type Reading } from "./rules/rule.ts";

type Found = Declaration & Pick<Reading, "isMember">;

const ANNOTATIONS = new Set(["decorator", "attribute_item"]);
const MAX_NAME_LENGTH = 200;

// A node finds its parent by a walk from the root, so a huge or very deep tree would take minutes to outline.
const MAX_NODES = 20_000;
const MAX_NESTING = 100;
/** Only for a tree that is slow in some other way. */
const MAX_OUTLINE_MS = 5000;

/** An outline before its declarations are linked to each other, which makes it plain JSON. */
interface FlatOutline {
  declarations: Found[];
  imports: LineRange[];
}

/**
 * By the file's grammar; by indentation where it has none, or is too large or slow to parse.
 * `rough` asks for indentation alone, which is many times faster.
 */
export async function outlineOf(
  path: string,
  text: string,
  { rough = false, memo = NO_MEMO }: { rough?: boolean; memo?: Memo } = {},
): Promise<Outline> {
  const language = rough ? undefined : languageOf(path);
  const { declarations, imports } = await memo([language, text], async (): Promise<FlatOutline> => {
    const lines = splitLines(text);
    const parsed = language && (await withTree(path, text, (root) => outlineTree(root, RULES[language], lines)));
    return parsed ?? outlineByIndentation(lines);
  });
  return { declarations: nest(declarations), imports };
}

function outlineTree(root: Node, rules: LanguageRules, lines: string[]): FlatOutline | undefined {
  const nodes = root.descendantsOfType(Object.keys(rules.nodes));
  if (nodes.length > MAX_NODES || nestsTooDeeply(nodes)) return undefined;

  const deadline = performance.now() + MAX_OUTLINE_MS;
  const found: Found[] = [];
  const imports: LineRange[] = [];
  const unparsed: LineRange[] = [];

  for (const node of nodes) {
    if (performance.now() > deadline) return undefined;
    const rule = rules.nodes[node.type];
    if (!rule || !node.isNamed) continue;
    const reading = typeof rule === "function" ? rule(node) : { kind: rule, names: node.childrenForFieldName("name") };
    if (reading?.kind === "import") imports.push(rangeOf(node));
    else if (reading?.kind === "unparsed") unparsed.push(rangeOf(node));
    else if (reading) found.push(...declare(node, { ...reading, kind: reading.kind }, rules, lines));
  }
  if (root.hasError) unparsed.push([1, lines.length]);
  return { declarations: unparsed.length > 0 ? mend(found, unparsed, lines) : found, imports };
}

function nestsTooDeeply(nodes: Node[]): boolean {
  const ends: number[] = [];
  return nodes.some((node) => {
    while ((ends.at(-1) ?? Infinity) <= node.startIndex) ends.pop();
    return ends.push(node.endIndex) > MAX_NESTING;
  });
}

function declare(
  node: Node,
  reading: Reading & { kind: DeclarationKind },
  rules: LanguageRules,
  lines: string[],
): Found[] {
  const { kind, owner, isMember } = reading;
  const names = reading.names.filter((name): name is Node => Boolean(name?.isNamed));
  if (names.length === 0 && kind !== "function") return [];

  const [firstLine, lastLine] = extentOf(node, rules);
  const commentLine = commentStart(lines, firstLine);
  const body = reading.body ?? field(node, "body");
  const isAllHeader = kind === "prototype";
  return (names.length > 0 ? names : [undefined]).map((name) => {
    const nameLine = (name ?? node).startPosition.row + 1;
    const headerEnd = Math.max(nameLine, isAllHeader ? lastLine : body ? lineBefore(body) : nameLine);
    // Ruby writes one attribute as `@size`, `:size` and `size`; JavaScript a private one as `#size`.
    const text = name?.text.slice(0, MAX_NAME_LENGTH).replace(/^[@:#]/, "") ?? "";
    return { name: text, kind, owner, isMember, commentLine, firstLine, nameLine, headerEnd, lastLine };
  });
}

function extentOf(node: Node, { wrappers }: LanguageRules): LineRange {
  let whole = node;
  for (let parent = node.parent; parent && wrappers.includes(parent.type); parent = parent.parent) whole = parent;
  let first = whole;
  for (let above = first.previousSibling; above && ANNOTATIONS.has(above.type); above = above.previousSibling)
    first = above;
  return [first.startPosition.row + 1, rangeOf(whole)[1]];
}

function rangeOf({ startPosition, endPosition }: Node): LineRange {
  // A node that takes in its line break, as `#define` does, ends at the start of the next line.
  const endsWithBreak = endPosition.column === 0 && endPosition.row > startPosition.row;
  return [startPosition.row + 1, endPosition.row + (endsWithBreak ? 0 : 1)];
}

/** The last line of the code that precedes a body. */
function lineBefore(body: Node): number {
  let before = body.previousSibling;
  while (before?.isExtra) before = before.previousSibling;
  return before ? rangeOf(before)[1] : 0;
}

/**
 * Valid code often defeats a grammar: `#ifdef` splits a C statement, a Rust macro wraps whole items. Indentation then
 * supplies the functions and types that the tree lacks, and the true end of a function that it got wrong.
 */
function mend(found: Found[], unparsed: LineRange[], lines: string[]): Found[] {
  const byLine = new Map(found.map((declaration) => [declaration.nameLine, declaration]));
  const added: Found[] = [];
  for (const guess of outlineByIndentation(lines).declarations) {
    const isBraced = guess.lastLine > guess.firstLine && /^\s*\}/.test(lines[guess.lastLine - 1] ?? "");
    if (!unparsed.some(([first, last]) => first <= guess.nameLine && guess.nameLine <= last)) continue;
    const known = byLine.get(guess.nameLine);
    if (!known && (isBraced || guess.kind === "type" || guess.kind === "value")) added.push(guess);
    if (known && isBraced && guess.kind === "function")
      Object.assign(known, { kind: guess.kind, lastLine: guess.lastLine });
  }
  return [...found, ...added];
}

/** Sorts, links each to its parent, and leaves out local variables. */
function nest(found: Found[]): Declaration[] {
  const sorted = found.toSorted((a, b) => a.firstLine - b.firstLine || b.lastLine - a.lastLine);
  const open: Declaration[] = [];
  const kept: Declaration[] = [];
  for (const { isMember, ...declaration } of sorted) {
    while ((open.at(-1)?.lastLine ?? Infinity) < declaration.lastLine) open.pop();
    const parent = open.at(-1);
    const holder = open.findLast(({ kind }) => kind !== "value");
    const isLocal = holder?.kind === "function" && (declaration.kind === "value" || declaration.kind === "prototype");
    if (isLocal && !isMember) continue;

    declaration.parent = parent;
    declaration.owner ??=
      (isMember ? (open.findLast(({ kind }) => kind === "type") ?? parent) : parent)?.name || undefined;
    kept.push(declaration);
    if (declaration.lastLine > declaration.firstLine || declaration.kind === "type") open.push(declaration);
  }
  return kept;
}
