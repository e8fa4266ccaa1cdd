import type { Node } from "../parse.ts";
import { field, type LanguageRules, type Reading } from "./rule.ts";

/** C and C++. */
export const C: LanguageRules = {
  nodes: {
    preproc_include: "import",
    preproc_def: "value",
    preproc_function_def: "function",
    function_definition: readFunction,
    declaration: readDeclaration,
    field_declaration: readDeclaration,
    type_definition: (node) => ({ kind: "type", names: declarators(node).map(({ name }) => name) }),
    alias_declaration: "type",
    struct_specifier: readType,
    union_specifier: readType,
    enum_specifier: readType,
    class_specifier: readType,
    enumerator: "value",
    namespace_definition: "scope",
  },
  wrappers: ["template_declaration"],
};

interface Declarator {
  name: Node;
  owner: string | undefined;
  isFunction: boolean;
}

/** Without a body, `struct s` only mentions the type. */
function readType(node: Node): Reading | undefined {
  const name = field(node, "name");
  return name && field(node, "body") ? { kind: "type", names: [name] } : undefined;
}

function readFunction(node: Node): Reading {
  const [declarator] = declarators(node);
  // `class EXPORT Name { … }` parses as a function that has no parameter list.
  return { kind: declarator?.isFunction ? "function" : "type", names: [declarator?.name], owner: declarator?.owner };
}

function readDeclaration(node: Node): Reading {
  const found = declarators(node);
  const isPrototype = found[0]?.isFunction || node.firstChild?.text === "extern";
  return { kind: isPrototype ? "prototype" : "value", names: found.map(({ name }) => name) };
}

function declarators(node: Node): Declarator[] {
  return node.childrenForFieldName("declarator").map(unwrap);
}

/** Digs the name out of `*(*a::b)(int)[3]`. */
function unwrap(declarator: Node): Declarator {
  let name = declarator;
  let isFunction = false;
  let owner: string | undefined;
  while (name.type.endsWith("_declarator")) {
    const inner = field(name, "declarator") ?? name.lastNamedChild;
    if (!inner) break;
    isFunction = name.type === "function_declarator";
    name = inner;
  }
  for (let inner = field(name, "name"); inner; inner = field(name, "name")) {
    owner = field(name, "scope")?.text.replace(/<.*/s, "") ?? owner;
    name = inner;
  }
  return { name, owner, isFunction };
}
