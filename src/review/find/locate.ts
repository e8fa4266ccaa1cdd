import { setImmediate } from "node:timers/promises";
import pMap from "p-map";
import type { Codebase } from "../../code/context/codebase.ts";
import { checkCitations, resolvePath } from "../../code/context/citations.ts";
import { trySuggestion } from "../../code/context/suggestion.ts";
import type { FileDiff } from "../../core/change.ts";
import { messageOf } from "../../core/error.ts";
import type { Dropped, Finding } from "../../core/finding.ts";
import type { Lookup } from "../../core/lookup.ts";
import { clip, shortHash } from "../../core/text.ts";
import { locateQuote } from "../../code/diff/locate.ts";
import type { Candidate } from "./reply.ts";

const MAX_TITLE_LENGTH = 160;
const MAX_MESSAGE_LENGTH = 2000;
const MAX_RULE_LENGTH = 60;
const MAX_SNIPPET_LINE_LENGTH = 1000;

/** A candidate on real lines, with only its real evidence, that is yet to be verified. */
export interface Claim {
  finding: Finding;
  lookups: Lookup[];
}

export interface LocateJob {
  codebase: Codebase;
  files: FileDiff[];
  /** Paths that the review leaves out. */
  isExcluded: (path: string) => boolean;
  signal?: AbortSignal;
}

/** One result for each candidate, in their order. */
export function locate(candidates: Candidate[], job: LocateJob): Promise<(Claim | Dropped)[]> {
  const attempt = (candidate: Candidate): Promise<Claim | Dropped> =>
    locateOne(candidate, job).catch((error: unknown) => ({
      ...drop(candidate, "unverified", messageOf(error)),
      undecided: true,
    }));
  return pMap(candidates, attempt, { concurrency: 1 });
}

async function locateOne(
  candidate: Candidate,
  { codebase, files, isExcluded, signal }: LocateJob,
): Promise<Claim | Dropped> {
  // Trying a suggestion parses its file, and Ctrl-C must be heard between two of those.
  await setImmediate();
  const { path, file } = await resolvePath(candidate.path, files, codebase);
  if (isExcluded(path)) return drop(candidate, "unlocated", `${path} is left out of the review.`);

  const claimed = {
    ...candidate,
    startLine: candidate.startLine || undefined,
    endLine: candidate.endLine || undefined,
  };
  const located = await locateQuote(claimed, { file, read: (side) => codebase.read(path, side) });
  if (!located.found) {
    // A quote with nothing like it in the file was invented. Any other may be about real code.
    return { ...drop(candidate, "unlocated", located.detail), ...(located.cause !== "absent" && { undecided: true }) };
  }

  const { side, startLine, endLine, snippet, inDiff, exact } = located;
  const place = { path, side, startLine, endLine };
  const offered = exact && !signal?.aborted ? candidate.suggestion : null;
  const words = wordsOf(candidate);
  const finding: Finding = {
    id: shortHash(path, side, startLine, snippet, words.ruleId, words.title),
    origin: "model",
    state: "new",
    ...words,
    ...place,
    suggestion: offered === null ? null : await trySuggestion(codebase, { ...place, snippet }, offered),
    evidence: await checkCitations(candidate.evidence, files, codebase),
    snippet: snippet.replace(/[^\n]+/g, (line) => clip(line, MAX_SNIPPET_LINE_LENGTH)),
    inDiff,
    proof: "unchecked",
    likelihood: null,
  };
  return { finding, lookups: candidate.lookups };
}

type Words = Pick<Finding, "ruleId" | "title" | "message" | "severity" | "category" | "confidence">;

function wordsOf({ rule, title, message, severity, category, confidence }: Candidate): Words {
  const name = rule
    .slice(rule.lastIndexOf("/") + 1)
    .toLowerCase()
    .match(/[a-z\d]+/g);
  return {
    ruleId: `${category}/${name?.join("-").slice(0, MAX_RULE_LENGTH) ?? "general"}`,
    ...boundedWords({ title, message }),
    severity,
    category,
    confidence,
  };
}

export function boundedWords({
  title,
  message,
}: Pick<Finding, "title" | "message">): Pick<Finding, "title" | "message"> {
  return { title: clip(title.replace(/\s+/g, " "), MAX_TITLE_LENGTH), message: clip(message, MAX_MESSAGE_LENGTH) };
}

function drop(candidate: Candidate, reason: "unlocated" | "unverified", detail: string): Dropped {
  const { path, side, startLine, endLine } = candidate;
  const lines = startLine > 0 ? { startLine, endLine: Math.max(startLine, endLine) } : {};
  return { origin: "model", ...wordsOf(candidate), path, side, ...lines, reason, detail };
}
