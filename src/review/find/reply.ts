import * as z from "zod";
import { CATEGORIES, SEVERITIES, type Dropped } from "../../core/finding.ts";
import type { Lookup } from "../../core/lookup.ts";
import type { ReplyFormat } from "../../ports/model.ts";
import { citations, filledText, lineNumber, lookups, toJsonSchema, word } from "../prompt/reply-format.ts";

const CONFIDENCE_WORDS: Record<string, number> = { high: 0.9, medium: 0.7, low: 0.4 };

/** `85`, `"85%"` and `"0.85"` all mean 0.85. */
function readConfidence(value: unknown): unknown {
  const number = typeof value === "string" ? (CONFIDENCE_WORDS[value.toLowerCase()] ?? parseFloat(value)) : value;
  return typeof number === "number" && number > 1 ? number / 100 : number;
}

const Candidate = z.object({
  path: filledText,
  side: z.preprocess((side) => String(side).toUpperCase(), z.enum(["RIGHT", "LEFT"])).catch("RIGHT"),
  startLine: lineNumber,
  endLine: lineNumber,
  quote: z.string(),
  title: filledText,
  message: filledText,
  rule: z.string().catch(""),
  category: word(CATEGORIES, {
    bug: "correctness",
    logic: "correctness",
    documentation: "docs",
    tests: "test",
    testing: "test",
  }),
  severity: word(SEVERITIES, { blocker: "critical", major: "high", moderate: "medium", minor: "low", nit: "info" }),
  confidence: z.preprocess(readConfidence, z.number().min(0).max(1)),
  suggestion: z.string().nullable().catch(null),
  evidence: citations,
  lookups,
});

/** A finding as the model claims it: nothing in it has been checked. */
export type Candidate = z.infer<typeof Candidate>;

export interface FinderReply {
  summary: string;
  candidates: Candidate[];
  malformed: Dropped[];
  /** Code that the `deep` model wants before it answers. */
  lookups: Lookup[];
}

const Envelope = z.object({ summary: z.string().catch(""), findings: z.array(z.unknown()), lookups });

/** A bad finding among good ones is dropped alone. A reply with only bad ones is no reply: it would pass for clean. */
function readReply(json: unknown): FinderReply | undefined {
  const envelope = Envelope.safeParse(json).data;
  if (!envelope) return undefined;

  const reply: FinderReply = {
    summary: envelope.summary.trim(),
    candidates: [],
    malformed: [],
    lookups: envelope.lookups,
  };
  for (const entry of envelope.findings) {
    const result = Candidate.safeParse(entry);
    if (result.success) reply.candidates.push(result.data);
    else reply.malformed.push(dropMalformed(entry, result.error));
  }
  return reply.candidates.length === 0 && reply.malformed.length > 0 ? undefined : reply;
}

const optionalText = filledText.optional().catch(undefined);
const Remains = z.object({ title: optionalText, path: optionalText, message: optionalText });

function dropMalformed(entry: unknown, error: z.ZodError): Dropped {
  const { title = "(no title)", ...known } = Remains.safeParse(entry).data ?? {};
  const fields = [...new Set(error.issues.map((issue) => String(issue.path[0] ?? "all fields")))];
  return { ...known, title, reason: "malformed", detail: `Missing or invalid: ${fields.join(", ")}.` };
}

const BriefCandidate = Candidate.omit({ side: true, endLine: true, rule: true, suggestion: true, evidence: true });

export function finderFormat({ brief, mayLookUp }: { brief: boolean; mayLookUp: boolean }): ReplyFormat<FinderReply> {
  const fields = { summary: z.string(), findings: z.array(brief ? BriefCandidate : Candidate) };
  return {
    name: "find",
    jsonSchema: toJsonSchema(z.object(mayLookUp ? { ...fields, lookups } : fields)),
    read: readReply,
  };
}
