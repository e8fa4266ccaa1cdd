import * as z from "zod";
import type { ReplyFormat } from "../../../ports/model.ts";
import { filledText, hints, toJsonSchema } from "../../prompt/reply-format.ts";

const Notes = z.object({ summary: filledText, riskyLines: hints(z.object({ quote: filledText, why: z.string() })) });
export type Notes = z.infer<typeof Notes>;

export function summaryFormat(): ReplyFormat<Notes> {
  return { name: "summarise", jsonSchema: toJsonSchema(Notes), read: (json) => Notes.safeParse(json).data };
}
