import { closest } from "fastest-levenshtein";
import * as z from "zod";
import { ReticleError } from "../core/error.ts";
import { clip } from "../core/text.ts";

/** Keys as the user spelled them, and list positions. */
export type KeyPath = (string | number)[];

export interface Reader {
  /** Opens a sentence about the value at this path: ".reticle.yaml:3: maxFiles", or "--max-files". */
  subject(path: KeyPath): string;
  /** Says where a key stands: ".reticle.yaml:3". */
  place(path: KeyPath): string;
  /** Given, an unknown key is reported to it and passed over. */
  onUnknownKey?(message: string): void;
}

// A longer text may be an API key in the wrong place, so it is not repeated.
const MAX_SHOWN_LENGTH = 20;
const MAX_KEY_LENGTH = 32;
const SECRET_KEY = /(api|access|secret|private|^)[_-]?key$|token$|secret$|password$/i;
const LUPE_ONLY_PROVIDERS = new Set<unknown>(["claude-cli", "codex-cli"]);

/**
 * Checks a value against its schema, and returns it with every key in the schema's spelling and empty keys left out.
 * It walks the schema itself, so that an error can name the key as it was written, on its line.
 */
export function validate(value: unknown, wrapped: z.core.$ZodType, path: KeyPath, reader: Reader): unknown {
  const schema = unwrap(wrapped);
  if (schema instanceof z.ZodObject && isMapping(value)) return validateObject(value, schema.shape, path, reader);
  if (schema instanceof z.ZodRecord && isMapping(value)) {
    // In a value that we only pass on, null and "" mean something.
    const entries = Object.entries(value).filter(
      ([, item]) => schema.valueType instanceof z.ZodUnknown || !isEmpty(item),
    );
    for (const [id] of entries) validate(id, schema.keyType, path, reader);
    return Object.fromEntries(
      entries.map(([id, item]) => [id, validate(item, schema.valueType, [...path, id], reader)]),
    );
  }
  if (schema instanceof z.ZodArray && Array.isArray(value)) {
    return value.map((item, index) => validate(item, schema.element, [...path, index], reader));
  }

  const result = z.safeParse(schema, value);
  if (result.success) return result.data;
  const ownMessage = result.error.issues.find((issue) => issue.code === "custom")?.message;
  const problem = ownMessage ?? `must be ${expectationOf(schema)}${contrast(value)}${hint(value, schema)}`;
  throw new ReticleError("settings", `${reader.subject(path)} ${problem}.`);
}

function validateObject(value: Record<string, unknown>, shape: z.ZodRawShape, path: KeyPath, reader: Reader): unknown {
  const result: Record<string, unknown> = {};
  const spelled = new Map<string, string>();

  for (const [written, item] of Object.entries(value)) {
    if (item === undefined) continue;
    const here = [...path, written];
    const [key, schema] = Object.entries(shape).find(([name]) => spellingsOf(name).includes(written)) ?? [];
    if (key === undefined || schema === undefined) {
      const message = `${reader.place(here)}: ${describeUnknownKey(written, Object.keys(shape))}`;
      if (!reader.onUnknownKey) throw new ReticleError("settings", message);
      reader.onUnknownKey(message);
    } else if (spelled.has(key)) {
      throw new ReticleError("settings", `${reader.subject(here)} repeats ${spelled.get(key)}. Keep one of the two.`);
    } else {
      spelled.set(key, written);
      if (!isEmpty(item)) result[key] = validate(item, schema, here, reader);
    }
  }

  const missing = Object.keys(shape).find((key) => !(shape[key] instanceof z.ZodOptional) && !(key in result));
  if (missing) throw new ReticleError("settings", `${reader.subject(path)} needs a value for "${missing}".`);
  return result;
}

function describeUnknownKey(written: string, keys: string[]): string {
  // `ANTHROPIC_API_KEY=…` pasted into the file can end up as a key, value and all.
  const name = clip(written.replace(/=.*/s, ""), MAX_KEY_LENGTH);
  if (name.includes("\u00A0")) return `"${name.trim()}" is written with a no-break space. Type plain spaces.`;
  const meant = nearest(name, keys);
  if (SECRET_KEY.test(name) && !/^max/i.test(name)) {
    return `"${name}" is not a setting: secrets come only from the environment, such as ANTHROPIC_API_KEY. Remove it.`;
  }
  const inSameStyle = name.includes("_") && !meant.includes("-") ? (spellingsOf(meant)[1] ?? meant) : meant;
  return `unknown key "${name}". The nearest valid key is "${inSameStyle}".`;
}

function contrast(value: unknown): string {
  if (value === null || value === undefined) return ", not empty";
  if (typeof value === "number" || typeof value === "boolean") return `, not ${value}`;
  if (typeof value === "string") return value.length <= MAX_SHOWN_LENGTH ? `, not ${JSON.stringify(value)}` : "";
  return Array.isArray(value) ? ", not a list" : ", not a mapping";
}

function hint(value: unknown, schema: z.core.$ZodType): string {
  if (LUPE_ONLY_PROVIDERS.has(value))
    return ". reticle drives no other command-line tool; use a key, a local model, or provider: agent inside that tool";
  if (schema instanceof z.ZodString && typeof value === "number") return ". Put it in quotes";
  if (schema instanceof z.ZodNumber && typeof value === "string")
    return ". Write plain digits, without quotes or a unit";
  if (schema instanceof z.ZodArray && typeof value === "string") return '. Write each entry as ["…"]';
  return "";
}

export function isMapping(value: unknown): value is Record<string, unknown> {
  return Object.prototype.toString.call(value) === "[object Object]";
}

function isEmpty(value: unknown): boolean {
  return value === null || value === undefined || value === "";
}

/** `pathThresholds[0].glob` */
export function formatPath(path: KeyPath): string {
  return path.map((part, index) => (typeof part === "number" ? `[${part}]` : index > 0 ? `.${part}` : part)).join("");
}

export function unwrap(schema: z.core.$ZodType): z.core.$ZodType {
  return schema instanceof z.ZodOptional ? schema.unwrap() : schema;
}

/** What a schema takes, in words that follow "must be". Errors and the reference page share them. */
export function expectationOf(schema: z.core.$ZodType): string {
  if (schema instanceof z.ZodEnum) return `one of ${schema.options.join(", ")}`;
  if (schema instanceof z.ZodBoolean) return "true or false";
  if (schema instanceof z.ZodNumber) return numberExpectation(schema);
  if (schema instanceof z.ZodArray) return "a list";
  if (schema instanceof z.ZodRecord) return schema.meta()?.title ?? "a mapping";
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

/** The ways to write a key: as the schema has it, in snake_case and in camelCase. */
export function spellingsOf(key: string): string[] {
  const snake = key.replace(/(?<=[a-z])(?=[A-Z])|-/g, "_").toLowerCase();
  const camel = snake.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase());
  return [...new Set([key, snake, camel])];
}

/** The word that was most likely meant: one that the typed word shortens or extends, else the fewest edits away. */
function nearest(typed: string, words: readonly string[]): string {
  const bare = (word: string): string => word.toLowerCase().replace(/[^a-z\d]/g, "");
  const wanted = bare(typed);
  const related = words.filter((word) => bare(word).startsWith(wanted) || wanted.startsWith(bare(word)));
  const candidates = related.length > 0 ? related : words;
  const best = closest(wanted, candidates.map(bare));
  return candidates.find((word) => bare(word) === best) ?? typed;
}
