import type { Node } from "../../../code/syntax/parse.ts";
import { partsOf, rewrite, withPart, type Defect } from "./defect.ts";
import { NODE_TYPES } from "./node-types.ts";
import { subjectKnownPresent } from "./null-tests.ts";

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
