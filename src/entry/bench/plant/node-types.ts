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
