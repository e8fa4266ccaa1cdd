type Schema = Record<string, unknown>;

const MAX_STRING_LENGTH = 600;
/** What the short prompts ask for at most. A weak model fills whatever it is given. */
const MAX_OUTER_ITEMS = 3;
const MAX_INNER_ITEMS = 2;

/**
 * A reply's schema as a grammar needs it. Small models repeat themselves until the output limit, which wastes minutes
 * and the whole reply, so strings and arrays get an end. Alternatives become `oneOf`, which both engines read.
 */
export function boundedSchema(schema: Schema, maxItems = MAX_OUTER_ITEMS): Schema {
  const { anyOf, type, properties, items } = schema;
  const bound = (part: unknown): Schema => boundedSchema(part as Schema, maxItems);

  if (Array.isArray(anyOf)) return { oneOf: anyOf.map(bound) };
  if (Array.isArray(schema.enum)) return { enum: schema.enum };
  if (Array.isArray(type)) return { oneOf: type.map((one: unknown) => bound({ ...schema, type: one })) };
  if (type === "string") return { maxLength: MAX_STRING_LENGTH, ...schema };
  if (type === "array") return { maxItems, ...schema, items: boundedSchema(items as Schema, MAX_INNER_ITEMS) };
  if (type !== "object") return schema;
  const fields = Object.entries(properties ?? {}).map(([name, field]) => [name, bound(field)] as const);
  return { ...schema, properties: Object.fromEntries(fields) };
}
