import type { Node } from "../parse.ts";
import { field, type LanguageRules, type Reading } from "./rule.ts";

const FUNCTIONS = new Set(["arrow_function", "function_expression", "generator_function"]);
const CALLBACK_PLACES = new Set(["arguments", "export_statement", "parenthesized_expression", "return_statement"]);

/** JavaScript, TypeScript and TSX. */
export const JAVASCRIPT: LanguageRules = {
  nodes: {
    import_statement: "import",
    export_statement: (node) => (field(node, "source") ? { kind: "import", names: [] } : undefined),
    function_declaration: "function",
    generator_function_declaration: "function",
    method_definition: "function",
    function_signature: "prototype",
    method_signature: "prototype",
    abstract_method_signature: "prototype",
    class_declaration: "type",
    abstract_class_declaration: "type",
    interface_declaration: "type",
    enum_declaration: "type",
    type_alias_declaration: "type",
    internal_module: "scope",
    property_signature: "value",
    enum_assignment: "value",
    variable_declarator: readVariable,
    public_field_definition: (node) => bind(field(node, "name"), field(node, "value")),
    field_definition: (node) => bind(field(node, "property"), field(node, "value")),
    pair: readProperty,
    assignment_expression: readAssignment,
    arrow_function: readCallback,
    function_expression: readCallback,
  },
  wrappers: ["export_statement", "ambient_declaration", "lexical_declaration", "variable_declaration"],
};

function bind(name: Node | undefined, value: Node | undefined): Reading {
  const body = field(value, "body");
  if (value && FUNCTIONS.has(value.type)) return { kind: "function", names: [name], body };
  return { kind: value?.type === "class" ? "type" : "value", names: [name], body };
}

function readVariable(node: Node): Reading | undefined {
  const name = field(node, "name");
  const value = field(node, "value");
  if (value?.text.startsWith("require(")) return { kind: "import", names: [] };
  return name?.type === "identifier" ? bind(name, value) : undefined;
}

function readProperty(node: Node): Reading | undefined {
  const key = field(node, "key");
  return key?.type === "property_identifier" ? bind(key, field(node, "value")) : undefined;
}

/** `exports.f = …`, `Reply.prototype.send = …`, `this.size = …` */
function readAssignment(node: Node): Reading | undefined {
  const target = field(node, "left");
  const object = field(target, "object")?.text;
  const name = field(target, "property");
  const value = field(node, "right");
  if (!object || !name) return undefined;
  if (object === "this") return { ...bind(name, value), isMember: true };
  if (value?.type === "identifier") return undefined;
  return { ...bind(name, value), owner: object.replace(/\.prototype$/, "") };
}

function readCallback(node: Node): Reading | undefined {
  const isLong = node.endPosition.row > node.startPosition.row;
  return isLong && CALLBACK_PLACES.has(node.parent?.type ?? "")
    ? { kind: "function", names: [field(node, "name")] }
    : undefined;
}
