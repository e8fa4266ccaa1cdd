import * as z from "zod";
import { LOOKUP_KINDS } from "../../core/lookup.ts";

// Models bend formats in harmless ways. Each field here asks for one form and reads its near misses too.

/** `"High"` and `"error_handling"` as `high` and `error-handling`. */
export function word<const Words extends readonly [string, ...string[]]>(
  words: Words,
  synonyms: Record<string, Words[number]> = {},
): z.ZodType<Words[number]> {
  return z.preprocess((value) => {
    if (typeof value !== "string") return value;
    const plain = value
      .trim()
      .toLowerCase()
      .replace(/[\s_]+/g, "-");
    return Object.hasOwn(synonyms, plain) ? synonyms[plain] : plain;
  }, z.enum(words));
}

export const yesOrNo = z.preprocess(
  (value) => (typeof value === "string" ? (z.stringbool().safeParse(value.trim()).data ?? value) : value),
  z.boolean(),
);

export const filledText = z.string().trim().min(1);

/** 0 when the model gave no usable number: the quote decides the place anyway. */
export const lineNumber = z.preprocess((value) => Number(value), z.int().positive()).catch(0);

/** Keeps the items that can be read. For lists whose loss costs nothing but a hint. */
export function hints<Item extends z.ZodType>(item: Item): z.ZodType<z.output<Item>[]> {
  return z.preprocess(
    (value): unknown[] => (Array.isArray(value) ? value.filter((entry) => item.safeParse(entry).success) : []),
    z.array(item),
  );
}

export const lookups = hints(z.object({ kind: word(LOOKUP_KINDS), query: filledText }));

const Citation = z.object({ path: filledText, startLine: lineNumber, endLine: lineNumber, quote: z.string() });
export const citations = hints(Citation);

const UNPORTABLE_KEYWORDS = ["default", "minimum", "maximum", "exclusiveMinimum", "minLength"];

/** The schema as a model should write it, in the subset that every provider accepts. */
export function toJsonSchema(schema: z.ZodType): Record<string, unknown> {
  const { $schema: _dialect, ...portable } = z.toJSONSchema(schema, {
    override: ({ jsonSchema }) => {
      for (const keyword of UNPORTABLE_KEYWORDS) delete jsonSchema[keyword];
      if (jsonSchema.properties) jsonSchema.required = Object.keys(jsonSchema.properties);
    },
  });
  return portable;
}
