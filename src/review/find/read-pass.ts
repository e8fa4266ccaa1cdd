import type { Failure } from "../../ports/model.ts";
import type { Usage } from "../../core/report.ts";
import { BYTES_PER_MODEL_TOKEN } from "../../core/tokens.ts";
import { addUsage, NO_USAGE } from "../../core/usage.ts";
import { diffsIn, totalBytes, type Piece } from "../plan/pass.ts";
import { batch, splitPiece } from "../plan/split.ts";
import { askFinder, type Finder } from "./ask-finder.ts";
import { findResult, lose, mergeResults, type FindResult } from "./result.ts";

/** A pass is given up after this many failed calls in a row, however it was cut between them. */
const MAX_FAILED_CALLS = 3;
/** Smaller parts than this say too little to be worth a call each. */
const MIN_PART_BYTES = 400;
const MAX_PARTS = 64;
/** Of a window that an error revealed, the diff gets this much; prompt, context and reply need the rest. */
const DIFF_SHARE_OF_WINDOW = 0.3;

/** Reads one pass. When it proves too long for the model, or for its reply, it is cut smaller and read in parts. */
export async function readPass(pieces: Piece[], finder: Finder): Promise<FindResult & { usage: Usage }> {
  const results: FindResult[] = [];
  let waiting = [pieces];
  let usage: Usage = NO_USAGE;
  let failedCalls = 0;
  let shrinks = 0;

  for (let part = waiting.shift(); part; part = waiting.shift()) {
    const reading = await askFinder(
      part,
      { ...finder, oneOfMany: finder.oneOfMany || shrinks > 0 },
      MAX_FAILED_CALLS - failedCalls,
    );
    usage = addUsage(usage, reading.usage);
    if (reading.ok) {
      const { summary, candidates, malformed } = reading.value;
      const read = diffsIn(part);
      const unfinished = reading.faults.length > 0 ? read.map(({ path }) => path) : [];
      results.push(findResult({ summary, candidates, malformed, read, faults: reading.faults, unfinished }));
      failedCalls = 0;
      continue;
    }

    if (reading.cause === "refused") {
      // Halving finds the files that the provider objects to, so that the rest are still read.
      const half = Math.ceil(part.length / 2);
      if (part.length > 1 && ++shrinks < MAX_PARTS) waiting.unshift(part.slice(0, half), part.slice(half));
      else results.push(lose(part, reading));
      continue;
    }
    failedCalls += Math.max(1, reading.usage.calls);
    const smaller = failedCalls < MAX_FAILED_CALLS ? cutSmaller(part, waiting.flat(), reading, ++shrinks) : undefined;
    if (smaller) {
      waiting = smaller;
    } else if (failedCalls < MAX_FAILED_CALLS) {
      results.push(lose(part, reading));
    } else {
      results.push(lose([...part, ...waiting.flat()], reading));
      break;
    }
  }
  return { ...mergeResults(results), usage };
}

/** The failed part and all that wait behind it, in smaller parts; undefined if that cannot help. */
function cutSmaller(failed: Piece[], waiting: Piece[], failure: Failure, shrinks: number): Piece[][] | undefined {
  if (failure.cause !== "too-long" && failure.cause !== "truncated") return undefined;

  // Only two more tries are left, so the second cut is the deeper one. The slack keeps a half from becoming two thirds.
  const byShare = (totalBytes(failed) / (shrinks === 1 ? 2 : 4)) * 1.1;
  const byWindow = (failure.contextWindow ?? Infinity) * BYTES_PER_MODEL_TOKEN * DIFF_SHARE_OF_WINDOW;
  const maxBytes = Math.floor(Math.max(MIN_PART_BYTES, Math.min(byShare, byWindow)));

  const cut = (some: Piece[]): Piece[][] =>
    batch(
      some.flatMap((piece) => splitPiece(piece, maxBytes)),
      (piece) => piece.bytes,
      maxBytes,
    );
  const parts = failed.length > 1 && totalBytes(failed) <= maxBytes ? failed.map((piece) => [piece]) : cut(failed);
  const all = [...parts, ...cut(waiting)];
  return parts.length > 1 && all.length <= MAX_PARTS ? all : undefined;
}
