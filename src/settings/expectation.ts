import * as z from "zod";

export function unwrap(schema: z.core.$ZodType): z.core.$ZodType {
  return schema instanceof z.ZodOptional ? schema.unwrap() : schema;
}

/** What a schema takes, in words that follow "must be". Errors and the reference page share them. */
export function expectationOf(schema: z.core.$ZodType): string {
  if (schema instanceof z.ZodEnum) return `one of ${schema.options.join(", ")}`;
  if (schema instanceof z.ZodBoolean) return "true or false";
  if (schema instanceof z.ZodNumber) return numberExpectation(schema);
  if (schema instanceof z.ZodArray) return "a list";
  if (schema instanceof z.ZodRecord) return "a mapping of model ids to prices";
  if (schema instanceof z.ZodObject) return `a mapping with the keys ${Object.keys(schema.shape).join(", ")}`;
  return "text";
}

function numberExpectation(schema: z.ZodNumber): string {
  const { type, minimum, exclusiveMinimum, maximum } = z.toJSONSchema(schema);
  if (type === "integer") return `a whole number, ${minimum} or more`;
  if (maximum === undefined) return `a number, ${minimum} or more`;
  return exclusiveMinimum === undefined
    ? `a number from ${minimum} to ${maximum}`
    : `a number above 0, up to ${maximum}`;
}
