import type { LineRange } from "../../../core/change.ts";
import { countSyntaxErrors } from "../../../code/syntax/errors.ts";
import { withTree, type Node } from "../../../code/syntax/parse.ts";
import {
  defectsInArguments,
  defectsInParameters,
  defectsInAwait,
  defectsInBinary,
  defectsInPropagation,
} from "./expressions.ts";
import { NODE_TYPES, type Defect } from "./defect.ts";
import { defectsInConditional } from "./guards.ts";

const FINDERS: [types: string[], find: (node: Node, text: string) => Defect[]][] = [
  [NODE_TYPES.binary, defectsInBinary],
  [NODE_TYPES.conditional, defectsInConditional],
  [NODE_TYPES.await, defectsInAwait],
  [NODE_TYPES.propagation, defectsInPropagation],
  [NODE_TYPES.arguments, defectsInArguments],
  [NODE_TYPES.parameters, defectsInParameters],
];

/** A longer bug would let almost any comment count as near it. */
const MAX_BUG_LINES = 8;

/** Every defect that could be planted in the added lines of this file. */
export async function findDefects(path: string, text: string, added: LineRange[]): Promise<Defect[]> {
  const isAdded = (first: number, last = first): boolean => added.some(([from, to]) => from <= first && last <= to);
  const defects = await withTree(path, text, (root) => {
    const end = startOfTests(root);
    return FINDERS.flatMap(([types, find]) =>
      root
        .descendantsOfType(types)
        .filter((node) => node.isNamed && node.startIndex < end && isAdded(node.startPosition.row + 1))
        .filter((node) => !node.parent?.hasError)
        .flatMap((node) => find(node, text)),
    );
  });
  return (defects ?? []).filter(
    ({ firstLine, lastLine, bugLines }) => isAdded(firstLine, lastLine) && bugLines[1] - bugLines[0] < MAX_BUG_LINES,
  );
}

/** The text with the defect in it. Undefined if that breaks its syntax, which would give the defect away. */
export async function applyDefect(path: string, text: string, defect: Defect): Promise<string | undefined> {
  const planted = text.slice(0, defect.start) + defect.replacement + text.slice(defect.end);
  const [before = 0, after = Infinity] = await Promise.all(
    [text, planted].map((each) => countSyntaxErrors(path, each)),
  );
  return after <= before ? planted : undefined;
}

/** Rust keeps a file's tests at its end, and a defect in a test is no bug of the product. */
function startOfTests(root: Node): number {
  const module = root.children.find(
    (node) => node.type === "mod_item" && node.childForFieldName("body") && /^mod tests?\b/.test(node.text),
  );
  return module?.startIndex ?? Infinity;
}
