import * as z from "zod";
import { CATEGORIES, SEVERITIES } from "../core/finding.ts";
import { globProblem } from "./glob-problem.ts";

const share = z.number().min(0).max(1);
const fields = <Shape extends z.ZodRawShape>(
  shape: Shape,
): z.ZodObject<{ [Key in keyof Shape]: z.ZodOptional<Shape[Key]> }, z.core.$strict> => z.strictObject(shape).partial();
const mapping = <Value extends z.ZodType>(
  of: string,
  value: Value,
  key = z.string(),
): z.ZodRecord<z.ZodString, Value> => z.record(key, value).meta({ title: `a mapping of ${of}` });

/** The kinds of value from which the table's rows build their schemas. */
export const KINDS = {
  z,
  share,
  fields,
  mapping,
  text: z.string().regex(/\S/),
  count: z.int().min(1),
  usd: z.number().min(0),
  upTo: (most: number): z.ZodNumber => z.number().positive().max(most),
  glob: checkedText(globProblem),
  filter: checkedText((value) => globProblem(value.replace(/^!/, ""))),
  url: checkedText(urlProblem),
  innerPath: matching(
    /^(?![\\/~]|\w:|(.*[\\/])?\.\.([\\/]|$)).*\S/,
    "must be a path inside the repository, from its root",
  ),
  headers: mapping(
    "names to values",
    matching(/^[\t -~]*$/, "must be one line of ASCII text"),
    matching(/^[\w!#$%&'*+.^`|~-]+$/, 'holds a bad name. Write each header as "X-Name: value"'),
  ),
  threshold: fields({ minConfidence: share, minSeverity: z.enum(SEVERITIES) }),
  byCategory: <Value extends z.ZodType>(value: Value) =>
    fields(Object.fromEntries(CATEGORIES.map((category) => [category, value]))),
};
export type Kinds = typeof KINDS;

/** Text that `problemOf` finds no fault with. Its answer follows the key's name in the error. */
function checkedText(problemOf: (value: string) => string | undefined): z.ZodString {
  return z.string().superRefine((value, context) => {
    const message = problemOf(value);
    if (message) context.addIssue({ code: "custom", message });
  });
}

function matching(pattern: RegExp, problem: string): z.ZodString {
  return checkedText((value) => (pattern.test(value) ? undefined : problem));
}

function urlProblem(value: string): string | undefined {
  const url = URL.canParse(value) ? new URL(value) : undefined;
  if (!url || !["http:", "https:"].includes(url.protocol)) {
    return "must be an address that opens with http:// or https://, such as http://localhost:8080/v1";
  }
  if (url.username || url.password) return "must not hold a user name or password: secrets come from the environment";
  return undefined;
}
