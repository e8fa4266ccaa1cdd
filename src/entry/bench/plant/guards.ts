import { oneLine } from "../../../report/inert.ts";
import type { Node } from "../../../code/syntax/parse.ts";
import { isComment, mentions, type Defect } from "./defect.ts";

const SUBJECT = String.raw`([$@]?\w+(?:(?:\.|->)\w+)*)`;
const NULL = "(?:null|undefined|nil|None|NULL|nullptr)";

const ABSENT = [
  `${SUBJECT} *(?:===?|is) *${NULL}`,
  `(?:!|not )${SUBJECT}`,
  String.raw`${SUBJECT}\.(?:nil\?|is_none\(\)|is_null\(\))`,
].map((test) => new RegExp(`^${test}$`));

const PRESENT = [`${SUBJECT} *(?:!==?|is not) *${NULL}`, SUBJECT].map((test) => new RegExp(`^${test}$`));

/** The value that is null when this condition holds, if that is all that it says. */
function subjectKnownAbsent(condition: string): string | undefined {
  return subjectOf(condition, ABSENT);
}

export function subjectKnownPresent(condition: string): string | undefined {
  return subjectOf(condition, PRESENT);
}

function subjectOf(condition: string, tests: RegExp[]): string | undefined {
  const bare = condition.replace(/^\((.*)\)$/s, "$1").trim();
  return tests.map((test) => test.exec(bare)?.[1]).find((subject) => subject !== undefined);
}

const LEAVES = /\b(?:return|throw|raise|continue|break|next|goto)\b/;
const FAILS = /\b(?:throw|raise|bail!)|\b(?:return|goto)\b.*(?:\berr|Err|ERR|\bfail)|\breturn (?:-1|rc|ret)\b/;
const MAX_GUARD_LINES = 6;

/** Whole lines, as offsets into the file. */
interface Cut {
  start: number;
  end: number;
}

/** Takes out an `if` that leaves early: on a null, or with an error. */
export function defectsInConditional(node: Node, text: string): Defect[] {
  const condition = node.childForFieldName("condition")?.text;
  const body = (node.childForFieldName("consequence") ?? node.childForFieldName("body"))?.text;
  if (condition === undefined || body === undefined || !LEAVES.test(body) || !isPlainGuard(node)) return [];

  const statement = node.parent?.type === "expression_statement" ? node.parent : node;
  const following = statementsAfter(statement);
  const cut = following.length > 0 ? cutFor(statement, text) : undefined;
  if (!cut) return [];

  const firstLine = text.slice(0, cut.start).split("\n").length;
  const removedLines = text.slice(cut.start, cut.end).split("\n").length - 1;
  // The line after the cut must be new as well, or the diff would show nothing where the bug is.
  const edit = { ...cut, replacement: "", firstLine, lastLine: firstLine + removedLines };
  const bugLines: Defect["bugLines"] = [firstLine, firstLine];
  const missing = `This guard is missing before line ${firstLine}: \`${oneLine(statement.text)}\`.`;

  const subject = node.type.startsWith("unless") ? subjectKnownPresent(condition) : subjectKnownAbsent(condition);
  const use = subject && following.find((later) => mentions(later.text, subject));
  if (use) {
    const summary = `\`${subject}\` is used although it may be null or empty. ${missing}`;
    return [
      { kind: "dropped-null-check", ...edit, bugLines, alsoLine: use.startPosition.row + 1 - removedLines, summary },
    ];
  }
  const summary = `The code carries on where it should fail with an error. ${missing}`;
  return FAILS.test(body) ? [{ kind: "dropped-error-return", ...edit, bugLines, summary }] : [];
}

/** Short, with no `else`, and declaring nothing that later code could need. */
function isPlainGuard(node: Node): boolean {
  return (
    node.endPosition.row - node.startPosition.row < MAX_GUARD_LINES &&
    !node.childForFieldName("alternative") &&
    !node.childForFieldName("initializer") &&
    !/:=|[^=!<>]=[^=>~]/.test(node.childForFieldName("condition")?.text ?? "")
  );
}

function statementsAfter(statement: Node): Node[] {
  const siblings = statement.parent?.namedChildren ?? [];
  return siblings.filter((sibling) => sibling.startIndex >= statement.endIndex && !isComment(sibling));
}

/** With the comments above it and a blank line that would be left over, so that no trace shows. */
function cutFor(statement: Node, text: string): Cut | undefined {
  const lineStart = (index: number): number => text.slice(0, index).lastIndexOf("\n") + 1;
  const rest = /^[ \t;]*\r?\n/.exec(text.slice(statement.endIndex))?.[0];
  let start = lineStart(statement.startIndex);
  if (rest === undefined || text.slice(start, statement.startIndex).trim() !== "") return undefined;

  // By the text, since some grammars hang a block's first comment outside the block.
  const lineAbove = (): string => text.slice(lineStart(Math.max(0, start - 1)), start);
  while (/^\s*(?:\/\/|# |\/\*.*\*\/\s*$)/.test(lineAbove())) start -= lineAbove().length;

  const end = statement.endIndex + rest.length;
  const blankAfter = /^[ \t]*\r?\n/.exec(text.slice(end))?.[0] ?? "";
  const opensParagraph = lineAbove().trim() === "" || !statement.previousNamedSibling || /[{:]\s*$/.test(lineAbove());
  return { start, end: opensParagraph ? end + blankAfter.length : end };
}
