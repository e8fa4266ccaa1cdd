import * as z from "zod";
import type { ReplyFormat } from "../../ports/model.ts";
import { filledText, hints, toJsonSchema } from "../prompt/reply-format.ts";

const Entry = z.object({
  id: filledText,
  likelihood: z.preprocess(
    (value) => (typeof value === "string" ? parseFloat(value) : value),
    z.number().min(0).max(100),
  ),
});
const Ranking = z.object({ ranking: hints(Entry) });

export function rankFormat(): ReplyFormat<Map<string, number>> {
  return { name: "rank", jsonSchema: toJsonSchema(Ranking), read };
}

function read(json: unknown): Map<string, number> | undefined {
  const given = Array.isArray(json) ? json : z.object({ ranking: z.array(z.unknown()) }).safeParse(json).data?.ranking;
  const { ranking } = Ranking.parse({ ranking: given });
  if (!given || (given.length > 0 && ranking.length === 0)) return undefined;
  // A model that counts in tenths or in percent does so throughout.
  const highest = Math.max(...ranking.map(({ likelihood }) => likelihood));
  const scale = [1, 10].find((each) => highest <= each) ?? 100;
  return new Map(ranking.map(({ id, likelihood }) => [id.replace(/^id\s+/i, ""), likelihood / scale]));
}
