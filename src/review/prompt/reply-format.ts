import * as z from "zod";
import { SEVERITIES } from "../../core/finding.ts";
import { isObject, type JsonObject } from "../../core/json.ts";
import { LOOKUP_KINDS } from "../../core/lookup.ts";

// Models bend formats in harmless ways. Each field here asks for one form and reads its near misses too.

/** Gives an object's fields the schema's names, whatever their case and separators. Aliases are in lower case. */
export function respell(schema: z.ZodObject, aliases: Record<string, string[]> = {}): (json: unknown) => JsonObject {
  return (json) => {
    const fields = new Map(Object.entries(isObject(json) ? json : {}));
    for (const name of Object.keys(schema.shape).filter((each) => !fields.has(each))) {
      const [key] = [name.toLowerCase(), ...(aliases[name] ?? [])].flatMap((spelling) =>
        [...fields.keys()].filter((each) => each.toLowerCase().replace(/[\W_]/g, "") === spelling),
      );
      if (key === undefined) continue;
      fields.set(name, fields.get(key));
      fields.delete(key);
    }
    return Object.fromEntries(fields);
  };
}

/** `"**High**"` and `"error_handling"` as `high` and `error-handling`. */
export function word<const Words extends readonly [string, ...string[]]>(
  words: Words,
  synonyms: Record<string, Words[number]> = {},
): z.ZodType<Words[number]> {
  return z.preprocess((value) => {
    if (typeof value !== "string") return value;
    const plain = (value.toLowerCase().match(/[a-z\d]+/g) ?? []).join("-");
    return Object.hasOwn(synonyms, plain) ? synonyms[plain] : plain;
  }, z.enum(words));
}

export const severity = word(SEVERITIES, {
  blocker: "critical",
  fatal: "critical",
  error: "high",
  severe: "high",
  major: "high",
  warning: "medium",
  moderate: "medium",
  minor: "low",
  nit: "info",
  note: "info",
});

/** Lines of code, as one text or as a list. */
export const code = z.preprocess(
  (value) => (Array.isArray(value) && value.every((line) => typeof line === "string") ? value.join("\n") : value),
  z.string(),
);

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

const Citation = z.object({ path: filledText, startLine: lineNumber, endLine: lineNumber, quote: code });
export const citations = hints(z.preprocess(respell(Citation, { path: ["file"], startLine: ["line"] }), Citation));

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
