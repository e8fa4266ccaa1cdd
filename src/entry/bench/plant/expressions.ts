import type { Node } from "../../../code/syntax/parse.ts";
import { partsOf, rewrite, withPart, NODE_TYPES, withSwapped, type Defect } from "./defect.ts";
import { subjectKnownPresent } from "./guards.ts";

const OPPOSITES = bothWays([
  ["==", "!="],
  ["===", "!=="],
  ["<", ">="],
  [">", "<="],
  ["is", "is not"],
  ["-eq", "-ne"],
  ["-lt", "-ge"],
  ["-gt", "-le"],
]);

const NEIGHBOURS = bothWays([
  ["<", "<="],
  [">", ">="],
  ["-lt", "-le"],
  ["-gt", "-ge"],
]);

/** At a bound of time or weight, one more or less harms nobody; at a bound of a count it does. */
const COUNTS = /len|size|count|index|idx|offset|\b[ijn0]\b/i;

export function defectsInBinary(node: Node): Defect[] {
  const [left, operator, right, ...rest] = node.children;
  if (!left || !operator || !right || rest.length > 0) return [];
  const defects: Defect[] = [];

  const opposite = OPPOSITES.get(operator.text);
  if (opposite) {
    defects.push(rewrite(node, "flipped-comparison", withPart(node, operator, opposite), "A comparison is inverted."));
  }
  const neighbour = NEIGHBOURS.get(operator.text);
  if (neighbour && COUNTS.test(node.text)) {
    defects.push(rewrite(node, "off-by-one", withPart(node, operator, neighbour), "A bound is off by one."));
  }
  if (["+", "-"].includes(operator.text) && right.text === "1") {
    defects.push(rewrite(node, "off-by-one", left.text, "A value is off by one."));
  }
  const subject = ["&&", "and"].includes(operator.text) ? subjectKnownPresent(left.text) : undefined;
  if (subject !== undefined && [".", "->", "["].some((access) => right.text.includes(subject + access))) {
    defects.push(rewrite(node, "dropped-null-check", right.text, `\`${subject}\` is used although it may be null.`));
  }
  return defects;
}

export function defectsInAwait(node: Node): Defect[] {
  const [operand] = partsOf(node);
  if (!operand || NODE_TYPES.passesPromiseOn.includes(node.parent?.type ?? "")) return [];
  // `(await x).y` would leave brackets that nobody writes.
  if (node.parent?.type === "parenthesized_expression" || !NODE_TYPES.call.includes(operand.type)) return [];
  return [rewrite(node, "dropped-await", operand.text, "An asynchronous call is not awaited.")];
}

export function defectsInPropagation(node: Node): Defect[] {
  const [operand] = partsOf(node);
  if (!operand || node.parent?.type !== "expression_statement") return [];
  return [rewrite(node, "dropped-error-return", operand.text, "An error is ignored rather than returned.")];
}

function bothWays(pairs: [string, string][]): Map<string, string> {
  return new Map([...pairs, ...pairs.map(([one, other]): [string, string] => [other, one])]);
}

/** A name or a chain of fields. A literal or a type in the wrong place would be too plain to see. */
const VARIABLE = /^(?!(?:true|false|null|nil|undefined|self|this|ctx|&block|&blk)$)[&$@]?_*[a-z]\w*(?:(?:\.|->)\w+)*$/;
const ORDER_IS_FREE =
  /max|min|eq|same|cmp|add|sum|union|intersect|overlap|swap|assert|log|print|debug|tra?c|warn|all$|any$/i;
const RECEIVER = /^(?:&?\s*(?:mut )?self|cls|this)\b/;
/** Not optional, variadic, named, a pattern, or one of Go's `a, b int`. */
const PLAIN_PARAMETER = /^(?![*&{[])(?!\w+\??:$)(?!\w+\?)(?!\w+,)(?!.*(?:=|\.\.\.)).{2,}$/s;
/** Shorter names are too often those of some other function. */
const MIN_CALLEE_LENGTH = 6;

export function defectsInArguments(node: Node): Defect[] {
  const callee = calleeOf(node);
  if (callee === undefined || ORDER_IS_FREE.test(callee)) return [];
  const parts = partsOf(node);
  return parts.flatMap((first, index) => {
    const second = parts[index + 1];
    if (!second || first.text === second.text || !VARIABLE.test(first.text) || !VARIABLE.test(second.text)) return [];
    const effect = `\`${first.text}\` and \`${second.text}\` are passed to \`${callee}\` in the wrong order.`;
    return [rewrite(node, "swapped-arguments", withSwapped(node, first, second), effect)];
  });
}

/** Reorders a function's parameters. Its own body still reads well; only its callers break. */
export function defectsInParameters(node: Node): Defect[] {
  const callee = declaredName(node);
  const [first, second] = partsOf(node).filter(({ text }) => !RECEIVER.test(text));
  if (!callee || callee.length < MIN_CALLEE_LENGTH || !first || !second || ORDER_IS_FREE.test(callee)) return [];
  if (!PLAIN_PARAMETER.test(first.text) || !PLAIN_PARAMETER.test(second.text)) return [];
  const effect = `The first two parameters of \`${callee}\` are in another order than its callers in other files pass them.`;
  return [{ ...rewrite(node, "broken-caller", withSwapped(node, first, second), effect), callee }];
}

/** The lines on which a file passes `name` two arguments by position, and how often it declares that name. */
export function usesOf(root: Node, name: string): { callLines: number[]; declarations: number } {
  const isPositional = (argument: Node): boolean => !/^(?:\w+\s*(?:=(?![=>])|:(?!:))|\*|\.\.\.)/.test(argument.text);
  const calls = root.descendantsOfType(NODE_TYPES.arguments).filter((list) => {
    const firstTwo = partsOf(list).slice(0, 2);
    return calleeOf(list) === name && firstTwo.length === 2 && firstTwo.every(isPositional);
  });
  return {
    callLines: calls.map((list) => list.startPosition.row + 1),
    declarations: root.descendantsOfType(NODE_TYPES.parameters).filter((list) => declaredName(list) === name).length,
  };
}

function calleeOf(list: Node): string | undefined {
  return NODE_TYPES.call.includes(list.parent?.type ?? "") ? lastWordOf(list.previousNamedSibling) : undefined;
}

function declaredName(list: Node): string | undefined {
  const { parent } = list;
  // Go's receivers and results are parameter lists too.
  if (!parent?.childForFieldName("parameters")?.equals(list)) return undefined;
  return lastWordOf(parent.childForFieldName("name") ?? parent.childForFieldName("declarator"));
}

function lastWordOf(node: Node | null): string | undefined {
  return node?.text.split(/\W/).at(-1) || undefined;
}
