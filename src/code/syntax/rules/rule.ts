import type { DeclarationKind } from "../declaration.ts";
import type { Node } from "../parse.ts";

/** What one syntax node declares. */
export interface Reading {
  kind: DeclarationKind | "import" | "unparsed";
  /** None for a callback. */
  names: (Node | null | undefined)[];
  owner?: string;
  /** The node's own `body` field unless given. */
  body?: Node | null;
  /** Declared inside a function, but belongs to the object: `self.size = 0`. */
  isMember?: boolean;
}

/** A bare kind takes its names from the node's `name` field. */
export type Rule = Reading["kind"] | ((node: Node) => Reading | undefined);

export interface LanguageRules {
  /** By node type. */
  nodes: Record<string, Rule>;
  /** Parents that belong to the declaration in them: `export`, decorators, `template`. */
  wrappers: string[];
}

export function field(node: Node | null | undefined, name: string): Node | undefined {
  return node?.childForFieldName(name) ?? undefined;
}

/** A function, or only its signature if it has no body. */
export function functionOrPrototype(node: Node): Reading {
  return { kind: field(node, "body") ? "function" : "prototype", names: [field(node, "name")] };
}

/** The `T` of `*T`, `T<K>` or `a::T`. */
export function baseTypeName(node: Node | undefined): Node | undefined {
  return node?.descendantsOfType("type_identifier")[0] ?? node;
}
