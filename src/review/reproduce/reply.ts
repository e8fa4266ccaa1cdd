import * as z from "zod";
import type { ReplyFormat } from "../../ports/model.ts";
import { code, filledText, lookups, toJsonSchema } from "../prompt/reply-format.ts";

const Test = z.object({
  lookups,
  test: z.object({ path: filledText, content: code }).nullable(),
  symptom: z.string().catch(""),
  explanation: z.string().catch(""),
});
export type WrittenTest = z.infer<typeof Test>;

// One edit that cannot be read spoils the reply: the rest would be half a fix.
const Fix = z.object({ lookups, edits: z.array(z.object({ path: filledText, quote: code, replacement: code })) });
export type WrittenFix = z.infer<typeof Fix>;

export function testFormat(): ReplyFormat<WrittenTest> {
  return formatOf("reproduce", Test, { test: null });
}

export function fixFormat(): ReplyFormat<WrittenFix> {
  return formatOf("fix", Fix, { edits: [] });
}

/** A model that asks for code may leave its answer out. */
function formatOf<T>(name: string, schema: z.ZodType<T>, noAnswer: object): ReplyFormat<T> {
  const read = (json: unknown): T | undefined => {
    const asked = z.object({ lookups }).safeParse(json).data;
    return schema.safeParse(json).data ?? (asked?.lookups.length ? schema.parse({ ...asked, ...noAnswer }) : undefined);
  };
  return { name, jsonSchema: toJsonSchema(schema), read };
}
