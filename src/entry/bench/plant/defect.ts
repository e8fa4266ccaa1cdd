import type { Node } from "../../../code/syntax/parse.ts";

/** What the grammars call each construct. They overlap so much that one list for each serves all the languages. */
export const NODE_TYPES = {
  binary: ["binary_expression", "binary", "comparison_operator", "boolean_operator", "binary_operator"],
  conditional: ["if_statement", "if_expression", "if", "unless", "if_modifier", "unless_modifier"],
  await: ["await_expression", "await"],
  /** Rust's `?`. */
  propagation: ["try_expression"],
  arguments: ["arguments", "argument_list"],
  parameters: ["formal_parameters", "parameters", "parameter_list", "method_parameters"],
  /** A class's bases are an argument list to Python's grammar. */
  call: [
    "call",
    "call_expression",
    "method_invocation",
    "invocation_expression",
    "function_call_expression",
    "member_call_expression",
    "scoped_call_expression",
    "new_expression",
    "object_creation_expression",
  ],
  /** Where a promise is as good as its value, so that a dropped `await` would be harmless. */
  passesPromiseOn: ["return_statement", "arrow_function"],
};

export const DEFECT_KINDS = [
  "flipped-comparison",
  "off-by-one",
  "dropped-null-check",
  "dropped-await",
  "dropped-error-return",
  "swapped-arguments",
  "broken-caller",
] as const;
type DefectKind = (typeof DEFECT_KINDS)[number];

/** One edit that would make sound code wrong. It holds no node, so it outlives the tree. */
export interface Defect {
  kind: DefectKind;
  /** The text from `start` up to `end` gives way to `replacement`. */
  start: number;
  end: number;
  replacement: string;
  /** The lines that the change must have added, counted before the edit. */
  firstLine: number;
  lastLine: number;
  /** Where the bug is, and where else it shows, counted after the edit. */
  bugLines: [first: number, last: number];
  alsoLine?: number;
  summary: string;
  /** For a broken caller: the function whose callers are yet to be found. */
  callee?: string;
}

/** A defect that rewrites one node in place. */
export function rewrite(node: Node, kind: DefectKind, replacement: string, effect: string): Defect {
  const firstLine = node.startPosition.row + 1;
  return {
    kind,
    start: node.startIndex,
    end: node.endIndex,
    replacement,
    firstLine,
    lastLine: node.endPosition.row + 1,
    bugLines: [firstLine, firstLine + replacement.split("\n").length - 1],
    summary: `${effect} The code has \`${replacement}\` where it should have \`${node.text}\`.`,
  };
}

/** The node's text with one of its parts replaced. */
export function withPart(node: Node, part: Node, text: string): string {
  return (
    node.text.slice(0, part.startIndex - node.startIndex) + text + node.text.slice(part.endIndex - node.startIndex)
  );
}

/** The node's text with two of its parts, given in order, in each other's place. */
export function withSwapped(node: Node, first: Node, second: Node): string {
  const slice = (from: number, to: number): string => node.text.slice(from - node.startIndex, to - node.startIndex);
  const between = slice(first.endIndex, second.startIndex);
  return (
    slice(node.startIndex, first.startIndex) +
    second.text +
    between +
    first.text +
    slice(second.endIndex, node.endIndex)
  );
}

export function partsOf(node: Node): Node[] {
  return node.namedChildren.filter((child) => !isComment(child));
}

export function isComment(node: Node): boolean {
  return node.type.endsWith("comment");
}

export function mentions(text: string, name: string): boolean {
  return new RegExp(`(?<![\\w$.])${name.replace(/\W/g, "\\$&")}(?![\\w$])`).test(text);
}
