import type { LanguageId } from "../languages.ts";
import type { Node } from "../parse.ts";
import { C } from "./c.ts";
import { JAVASCRIPT } from "./javascript.ts";
import { baseTypeName, field, functionOrPrototype, type LanguageRules, type Reading } from "./rule.ts";

const PYTHON: LanguageRules = {
  nodes: {
    import_statement: "import",
    import_from_statement: "import",
    function_definition: readPythonFunction,
    class_definition: "type",
    assignment: readPythonAssignment,
  },
  wrappers: ["decorated_definition"],
};

const GO: LanguageRules = {
  nodes: {
    import_spec: "import",
    function_declaration: "function",
    method_declaration: (node) => ({
      ...functionOrPrototype(node),
      owner: baseTypeName(field(node, "receiver"))?.text,
    }),
    func_literal: "function",
    method_elem: "prototype",
    type_spec: "type",
    type_alias: "type",
    field_declaration: "value",
    const_spec: "value",
    var_spec: "value",
  },
  wrappers: [],
};

const JAVA: LanguageRules = {
  nodes: {
    import_declaration: "import",
    class_declaration: "type",
    interface_declaration: "type",
    enum_declaration: "type",
    record_declaration: "type",
    annotation_type_declaration: "type",
    method_declaration: functionOrPrototype,
    constructor_declaration: "function",
    compact_constructor_declaration: "function",
    static_initializer: (node) => ({ kind: "function", names: [], body: node.lastChild }),
    annotation_type_element_declaration: "value",
    enum_constant: "value",
    variable_declarator: "value",
  },
  wrappers: ["field_declaration", "constant_declaration"],
};

const RUBY: LanguageRules = {
  nodes: {
    method: "function",
    singleton_method: "function",
    alias: "function",
    class: readRubyClass,
    module: readRubyClass,
    assignment: readRubyAssignment,
    call: readRubyCall,
  },
  wrappers: [],
};

const RUST: LanguageRules = {
  nodes: {
    use_declaration: "import",
    function_item: "function",
    macro_definition: (node) => ({ kind: "function", names: [field(node, "name")], body: node.child(2) }),
    function_signature_item: "prototype",
    associated_type: "prototype",
    struct_item: "type",
    union_item: "type",
    enum_item: "type",
    trait_item: "type",
    type_item: "type",
    impl_item: (node) => ({ kind: "scope", names: [baseTypeName(field(node, "type"))] }),
    mod_item: "scope",
    const_item: "value",
    static_item: "value",
    field_declaration: "value",
    enum_variant: "value",
    // The grammar leaves a macro's arguments as bare tokens, and whole items are often declared in them.
    macro_invocation: (node) =>
      node.lastChild?.firstChild?.type === "{" ? { kind: "unparsed", names: [] } : undefined,
  },
  wrappers: [],
};

const CSHARP: LanguageRules = {
  nodes: {
    using_directive: "import",
    namespace_declaration: "scope",
    class_declaration: "type",
    struct_declaration: "type",
    interface_declaration: "type",
    enum_declaration: "type",
    record_declaration: "type",
    delegate_declaration: "type",
    method_declaration: functionOrPrototype,
    constructor_declaration: "function",
    destructor_declaration: "function",
    operator_declaration: "function",
    local_function_statement: "function",
    property_declaration: (node) => ({
      kind: "function",
      names: [field(node, "name")],
      body: field(node, "accessors"),
    }),
    enum_member_declaration: "value",
    variable_declarator: "value",
  },
  wrappers: ["variable_declaration", "field_declaration", "event_field_declaration"],
};

const PHP: LanguageRules = {
  nodes: {
    namespace_use_declaration: "import",
    require_expression: "import",
    require_once_expression: "import",
    class_declaration: "type",
    interface_declaration: "type",
    trait_declaration: "type",
    enum_declaration: "type",
    function_definition: "function",
    anonymous_function: "function",
    method_declaration: functionOrPrototype,
    enum_case: "value",
    const_element: (node) => ({ kind: "value", names: [node.firstNamedChild] }),
    property_element: (node) => ({ kind: "value", names: [field(node, "name")?.lastChild] }),
  },
  wrappers: ["const_declaration", "property_declaration"],
};

const SHELL: LanguageRules = {
  nodes: {
    function_definition: "function",
    variable_assignment: "value",
    command: (node) =>
      /^(source|\.)$/.test(field(node, "name")?.text ?? "") ? { kind: "import", names: [] } : undefined,
  },
  wrappers: ["declaration_command"],
};

export const RULES: Record<LanguageId, LanguageRules> = {
  typescript: JAVASCRIPT,
  tsx: JAVASCRIPT,
  javascript: JAVASCRIPT,
  python: PYTHON,
  go: GO,
  java: JAVA,
  ruby: RUBY,
  rust: RUST,
  c: C,
  cpp: C,
  csharp: CSHARP,
  php: PHP,
  shell: SHELL,
};

/** A body of `...` marks an overload or a protocol's method. */
function readPythonFunction(node: Node): Reading {
  const isStub = field(node, "body")?.text === "...";
  return { kind: isStub ? "prototype" : "function", names: [field(node, "name")] };
}

function readPythonAssignment(node: Node): Reading | undefined {
  const target = field(node, "left");
  if (target?.type === "identifier") return { kind: "value", names: [target] };
  if (field(target, "object")?.text !== "self") return undefined;
  return { kind: "value", names: [field(target, "attribute")], isMember: true };
}

function readRubyClass(node: Node): Reading {
  const name = field(node, "name");
  return { kind: "type", names: [field(name, "name") ?? name], owner: field(name, "scope")?.text };
}

function readRubyAssignment(node: Node): Reading | undefined {
  const target = field(node, "left");
  const isMember = target?.type === "instance_variable";
  return isMember || target?.type === "constant" ? { kind: "value", names: [target], isMember } : undefined;
}

function readRubyCall(node: Node): Reading | undefined {
  const block = field(node, "block");
  if (block?.type === "do_block") return { kind: "function", names: [], body: field(block, "body") };

  const method = field(node, "method")?.text ?? "";
  if (/^require(_relative)?$/.test(method)) return { kind: "import", names: [] };
  if (!/^(attr_(reader|writer|accessor)|alias_method|scope)$/.test(method)) return undefined;
  const symbols = field(node, "arguments")?.namedChildren.filter((argument) => argument.type === "simple_symbol") ?? [];
  return { kind: "value", names: method.startsWith("attr_") ? symbols : symbols.slice(0, 1) };
}
