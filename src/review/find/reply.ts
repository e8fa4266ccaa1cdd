import * as z from "zod";
import { CATEGORIES, isAtLeast, type Dropped } from "../../core/finding.ts";
import { isObject, parseJson } from "../../core/json.ts";
import type { Lookup } from "../../core/lookup.ts";
import { clip } from "../../core/text.ts";
import type { ReplyFormat } from "../../ports/model.ts";
import {
  citations,
  code,
  filledText,
  lineNumber,
  lookups,
  respell,
  severity,
  toJsonSchema,
  word,
} from "../prompt/reply-format.ts";

const CONFIDENCE_WORDS = new Map(Object.entries({ certain: 1, high: 0.9, medium: 0.7, low: 0.4 }));
/** For a finding that states none: the verifier decides. */
const DEFAULT_CONFIDENCE = 0.7;
const MAX_TITLE_LENGTH = 160;
const MAX_MESSAGE_LENGTH = 2000;
const UNTITLED = "(no title)";
/** A model that is held to a schema has only the summary in which to say that it did not review. */
const EXCUSE =
  /(?:^|\bI(?: am|['’]m| was)? )(?:cannot|can['’]t|could not|couldn['’]t|unable to|not able to) (?:review|read|access|analy[sz]e|assist|help)\b/i;

/** A bare number is read on the smallest scale that holds it, so that doubt never drops a finding: 9 and 90 are 0.9. */
function readConfidence(value: unknown): number | undefined {
  const text = typeof value === "string" || typeof value === "number" ? String(value).toLowerCase() : "";
  const [, digits, percent, outOf] = /^\s*(\d*[.,]?\d+)\s*(?:(%)|(?:\/|out of)\s*(\d+))?/.exec(text) ?? [];
  if (digits === undefined) return CONFIDENCE_WORDS.get(text.replace(/^very /, ""));
  const number = Number(digits.replace(",", "."));
  return number / (percent ? 100 : Number(outOf ?? [1, 5, 10, 100].find((scale) => number <= scale)));
}

const Candidate = z.object({
  path: filledText,
  side: z.preprocess((side) => String(side).toUpperCase(), z.enum(["RIGHT", "LEFT"])).catch("RIGHT"),
  startLine: lineNumber,
  endLine: lineNumber,
  quote: code,
  title: filledText,
  message: filledText,
  rule: z.string().catch(""),
  // The default is not advisory, so that no filter hides a finding for its label.
  category: word(CATEGORIES, {
    documentation: "docs",
    tests: "test",
    testing: "test",
    vulnerability: "security",
  }).catch("correctness"),
  severity,
  confidence: z.preprocess(readConfidence, z.number().min(0).max(1)).catch(DEFAULT_CONFIDENCE),
  suggestion: z.string().nullable().catch(null),
  evidence: citations,
  lookups,
});

/** A finding as the model claims it: nothing in it has been checked. */
export type Candidate = z.infer<typeof Candidate>;

const spellCandidate = respell(Candidate, {
  path: ["file", "filepath", "filename"],
  startLine: ["line", "linestart", "linenumber"],
  endLine: ["lineend"],
  quote: ["snippet", "code", "codesnippet"],
  title: ["headline", "summary"],
  message: ["description", "explanation", "details", "body", "comment"],
  rule: ["ruleid"],
  category: ["type"],
  severity: ["level", "priority"],
});

export interface FinderReply {
  summary: string;
  candidates: Candidate[];
  /** Entries that could not be read, with every field that could. */
  malformed: Dropped[];
  /** Code that the `deep` model wants before it answers. */
  lookups: Lookup[];
}

const Envelope = z.object({ summary: z.string().trim().catch(""), findings: z.unknown().optional(), lookups });
const spellEnvelope = respell(Envelope, { findings: ["issues", "comments", "bugs", "problems"] });

function readReply(json: unknown): FinderReply | undefined {
  const { findings, ...rest } = spellEnvelope(Array.isArray(json) ? { findings: json } : json);
  const listed = typeof findings === "string" ? parseJson(findings) : findings;
  const entries = Array.isArray(listed)
    ? [listed, ...Object.values(rest).map(strayFindings)].flat<unknown[][]>()
    : strayFindings(json);
  const isExcuse = Boolean(rest.error) || (typeof rest.summary === "string" && EXCUSE.test(rest.summary));
  if (entries.length === 0 && (!Array.isArray(listed) || isExcuse)) return undefined;

  const reply: FinderReply = { ...Envelope.omit({ findings: true }).parse(rest), candidates: [], malformed: [] };
  for (const entry of entries) {
    const fields = typeof entry === "string" ? { message: entry } : spellCandidate(entry);
    const result = Candidate.safeParse(fields);
    if (result.success) reply.candidates.push(result.data);
    else reply.malformed.push(dropMalformed(fields, result.error));
  }
  const isBlank = (entry: Dropped): boolean => entry.title === UNTITLED && !entry.message && !entry.severity;
  return entries.length > 0 && reply.malformed.filter(isBlank).length === entries.length ? undefined : reply;
}

/** What looks like a finding, at any depth: a model may wrap its answer, or list findings under a name of its own. */
function strayFindings(json: unknown): unknown[] {
  // In a list of findings every item is one, however garbled.
  if (Array.isArray(json)) return json.some(looksLikeFinding) ? json : json.flatMap(strayFindings);
  if (!isObject(json)) return [];
  return looksLikeFinding(json) ? [json] : Object.values(json).flatMap(strayFindings);
}

function looksLikeFinding(json: unknown): boolean {
  const { severity: rating, path, title, message, quote } = spellCandidate(json);
  return (
    [rating, path, title, message, quote].filter((field) => field && typeof field === "string").length >=
    (rating ? 2 : 3)
  );
}

const PartialCandidate = Candidate.partial();

function dropMalformed(fields: Record<string, unknown>, error: z.ZodError): Dropped {
  const invalid = [...new Set(error.issues.map((issue) => String(issue.path[0])))];
  const valid = Object.entries(fields).filter(([name]) => !invalid.includes(name));
  const known = PartialCandidate.parse(Object.fromEntries(valid));
  const { title = UNTITLED, message, startLine, endLine = 0 } = known;
  return {
    title: clip(title.replace(/\s+/g, " "), MAX_TITLE_LENGTH),
    ...(message && { message: clip(message, MAX_MESSAGE_LENGTH) }),
    ...(known.path && { path: known.path }),
    ...(startLine && { side: known.side ?? "RIGHT", startLine, endLine: Math.max(startLine, endLine) }),
    ...(known.severity && { severity: known.severity }),
    ...(fields.category !== undefined && { category: known.category }),
    ...(fields.confidence !== undefined && { confidence: known.confidence }),
    reason: "malformed",
    detail: `Missing or invalid: ${invalid.join(", ")}.`,
  };
}

/** A slight finding that is unreadable among good ones is not worth another call. */
function flawIn({ candidates, malformed }: FinderReply): string | undefined {
  const mayBeSerious = (entry: Dropped): boolean => isAtLeast(entry.severity ?? "critical", "high");
  if (candidates.length > 0 ? !malformed.some(mayBeSerious) : malformed.length === 0) return undefined;
  const details = [...new Set(malformed.map(({ detail }) => detail))].join(" ");
  return `Not every finding had all its fields. ${details} A severity is critical, high, medium, low or info.`;
}

/** Keeps all that either reply claims. An unreadable entry goes only when the later reply states it again. */
function join(earlier: FinderReply, later: FinderReply): FinderReply {
  const isSame = (a: Candidate, b: Candidate): boolean =>
    a.path === b.path && a.title === b.title && a.quote === b.quote && a.severity === b.severity;
  const added = later.candidates.filter((each) => !earlier.candidates.some((known) => isSame(known, each)));
  const unclaimed: (Candidate | Dropped)[] = [...added, ...later.malformed];
  const isRestated = (entry: Dropped): boolean => {
    const index = unclaimed.findIndex(
      ({ title, message, path, severity: rating = "critical" }) =>
        (title !== UNTITLED && title === entry.title) ||
        (message !== undefined && message === entry.message) ||
        ((entry.path ?? path) === path && isAtLeast(rating, entry.severity ?? "high")),
    );
    return index >= 0 && unclaimed.splice(index, 1).length > 0;
  };
  return {
    summary: later.summary || earlier.summary,
    candidates: [...earlier.candidates, ...added],
    malformed: [...earlier.malformed.filter((entry) => !isRestated(entry)), ...later.malformed],
    lookups: later.lookups,
  };
}

const BriefCandidate = Candidate.omit({ side: true, endLine: true, rule: true, suggestion: true, evidence: true });

export function finderFormat({ brief, mayLookUp }: { brief: boolean; mayLookUp: boolean }): ReplyFormat<FinderReply> {
  const fields = { summary: z.string(), findings: z.array(brief ? BriefCandidate : Candidate) };
  return {
    name: "find",
    jsonSchema: toJsonSchema(z.object(mayLookUp ? { ...fields, lookups } : fields)),
    read: readReply,
    isAllClear: ({ candidates, malformed }) => candidates.length + malformed.length === 0,
    flaw: flawIn,
    join,
  };
}
