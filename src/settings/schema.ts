import * as z from "zod";
import { ReticleError } from "../core/error.ts";
import { KINDS, type Kinds } from "./kinds.ts";
import { SETTING_ROWS, type Settings } from "./settings.ts";
import { expectationOf, formatPath, unwrap, validate, type KeyPath } from "./validate.ts";

type Shape = { [Key in keyof Settings]-?: z.ZodType<Required<Settings>[Key]> };

const shape = SETTING_ROWS.map(({ key, schema }) => [key, (schema as (kinds: Kinds) => z.ZodType)(KINDS)]);

/** What one source of settings may hold: the file, flags, Action inputs and library options all pass through it. */
export const SETTINGS_SCHEMA = KINDS.fields(Object.fromEntries(shape) as Shape);

// `Number` alone would also take "", "0x10" and "Infinity".
const DECIMAL = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;

/** The checked value of a flag or an Action input. Lists and mappings are written as JSON. `origin` names it in errors. */
export function parseSettingText(key: keyof Settings, text: string, origin: string): unknown {
  const schema = unwrap(SETTINGS_SCHEMA.shape[key]);
  const subject = (path: KeyPath): string => (path.length > 0 ? `${origin}: ${formatPath(path)}` : origin);
  return validate(convert(text.trim(), schema, origin), schema, [], { subject, place: () => origin });
}

/** Text that does not convert is returned as it is, for the schema to refuse. */
function convert(text: string, schema: z.core.$ZodType, origin: string): unknown {
  if (schema instanceof z.ZodNumber) return DECIMAL.test(text) ? Number(text) : text;
  if (schema instanceof z.ZodBoolean) return /^(true|false)$/i.test(text) ? text.toLowerCase() === "true" : text;
  if (schema instanceof z.ZodString || schema instanceof z.ZodEnum) return text;
  try {
    return JSON.parse(text);
  } catch (cause) {
    throw new ReticleError("settings", `${origin} must be JSON: ${expectationOf(schema)}.`, { cause });
  }
}
