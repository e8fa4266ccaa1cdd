import * as z from "zod";
import { ReticleError } from "../../core/error.ts";
import { SETTINGS_TABLE } from "../../settings/table.ts";
import type { PullRequestOptions, ReviewOptions } from "./options.ts";

const aFunction = z.custom((value) => typeof value === "function", "expected a function");

const COMMON = {
  cwd: z.string(),
  settings: z.looseObject({}),
  config: z.string(),
  env: z.custom((value) => typeof value === "object" && value !== null, "expected an object"),
  verify: z.boolean(),
  reproduce: z.boolean(),
  signal: z.instanceof(AbortSignal),
  onProgress: aFunction,
  cache: z.boolean(),
  download: z.union([z.boolean(), aFunction], "expected a boolean or a function"),
};

const SCHEMAS = {
  change: z.strictObject({
    ...COMMON,
    base: z.string(),
    head: z.string(),
    uncommitted: z.boolean(),
    staged: z.boolean(),
    diff: z.union([z.string(), z.instanceof(Uint8Array)], "expected text or bytes"),
    paths: z.array(z.string()),
    title: z.string(),
    description: z.string(),
    remember: z.boolean(),
  } satisfies Record<keyof ReviewOptions, z.ZodType>),
  pullRequest: z.strictObject({
    ...COMMON,
    pullRequest: z.union([z.string(), z.number()], "expected a URL or a number"),
    post: z.boolean(),
  } satisfies Record<keyof PullRequestOptions, z.ZodType>),
};

/** For callers without a type checker: an option that was silently ignored might have been their cost cap. */
export function checkOptions(options: unknown, subject: keyof typeof SCHEMAS): void {
  const schema: z.ZodObject = SCHEMAS[subject];
  const [issue] = schema.partial().safeParse(options).error?.issues ?? [];
  if (!issue) return;
  if (issue.code !== "unrecognized_keys") {
    throw new ReticleError("usage", `${["options", ...issue.path].join(".")}: ${issue.message}.`);
  }
  const [key = ""] = issue.keys;
  const cure = Object.hasOwn(SETTINGS_TABLE, key)
    ? "It is a setting: put it in options.settings."
    : `The options are ${Object.keys(schema.shape).join(", ")}.`;
  throw new ReticleError("usage", `There is no option ${key}. ${cure}`);
}
