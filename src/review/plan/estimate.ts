import type { ModelProfiles, ModelProfile, TokenCounts } from "../../ports/model.ts";
import type { Estimate } from "../../core/report.ts";
import { fitOutput, type OutputTokens } from "../prompt/token-limits.ts";
import { byteLength, modelTokens } from "../../core/tokens.ts";
import { addCost } from "../../core/usage.ts";
import type { FinderPrompt } from "../find/finder-prompt.ts";
import { contextBytes, MAX_FINDER_LOOKUP_BYTES, SUMMARY_OUTPUT } from "../find/limits.ts";
import { SUMMARY_SYSTEM } from "./strategies/summary-prompt.ts";
import { verifierLimits } from "../verify/limits.ts";
import { totalBytes, type Pass, type Piece } from "./pass.ts";
import type { Packed } from "./strategy.ts";

// What calls typically take, thinking included. Only the estimate rests on these; the cap does not.
const DIFF_BYTES_OF_FIRST_CANDIDATE = 2000;
const FINDER_BASE_OUTPUT_TOKENS = 800;
const OUTPUT_TOKENS_A_CANDIDATE = 600;
const VERIFIER_CALLS_A_CANDIDATE = 1.25;
const VERIFIER_CASE_BYTES = 14_000;
const VERIFIER_OUTPUT_TOKENS = 700;
const SUMMARY_OUTPUT_TOKENS = 400;
/** A first reading, one more after its lookups, and the second look. */
const THOROUGH_CALLS_A_PASS = 3;
/** The schema, the date and the fences. */
const OVERHEAD_BYTES = 2600;

/** What a review is expected to cost, as a whole and step by step. An unknown price counts as 0 in the steps. */
export interface Forecast {
  estimate(packed: Packed): Estimate;
  /** What the very first call must be able to reserve. */
  openingUsd(packed: Packed): number;
  candidatesIn(pass: Pass): number;
  findingUsd(passes: Pass[]): number;
  verifyingUsd(candidates: number): number;
  /** What a finder must leave unreserved, so that this many candidates can still be verified. */
  keepBackUsd(candidates: number): number;
}

interface Calls {
  model: ModelProfile;
  count: number;
  inputBytes: number;
  outputTokens: number;
  room: OutputTokens;
}

export interface ForecastInput {
  profiles: Pick<ModelProfiles, "verify" | "triage">;
  finder: ModelProfile;
  prompt: FinderPrompt;
  thorough: boolean;
  verify: boolean;
}

export function createForecast(input: ForecastInput): Forecast {
  const keepBackUsd = (candidates: number): number => {
    const calls = verifying(candidates, input);
    // However few they are, one call must be able to reserve its worst case.
    return input.verify ? Math.max(usdOf([calls]), reservationUsd(calls)) : 0;
  };
  const headroomUsd = (pass: Pass): number => reservationUsd(finding(pass, input)) + keepBackUsd(candidatesIn(pass));

  const estimate = ({ passes, toSummarise = [] }: Packed): Estimate => {
    const candidates = passes.reduce((sum, pass) => sum + candidatesIn(pass), 0);
    const reading = [
      ...toSummarise.map((piece) => summarising(piece, input)),
      ...passes.map((pass) => finding(pass, input)),
    ];
    const calls = [...reading, verifying(candidates, input)].filter(({ count }) => count > 0);
    const sum = (tokens: keyof TokenCounts): number =>
      Math.round(calls.reduce((total, call) => total + call.count * (tokensOf(call)[tokens] ?? 0), 0));

    const costUsd = calls.map(costOf).reduce(addCost, 0);
    // The tightest moment: all else is spent, and the call with the most to reserve beyond its cost is yet to be made.
    const marginUsd = reading.reduce(
      (most, call) => Math.max(most, reservationUsd(call) - usdOf([{ ...call, count: 1 }])),
      0,
    );
    const neededUsd = passes.length > 0 ? usdOf(reading) + marginUsd + keepBackUsd(candidates) : 0;
    const smallestCapUsd = costUsd === null ? null : neededUsd;
    return { inputTokens: sum("inputTokens"), outputTokens: sum("outputTokens"), costUsd, smallestCapUsd };
  };

  return {
    estimate,
    openingUsd: ({ passes: [first] }) => (first ? headroomUsd(first) : 0),
    candidatesIn,
    findingUsd: (passes) => usdOf(passes.map((pass) => finding(pass, input))),
    verifyingUsd: (candidates) => usdOf([verifying(candidates, input)]),
    keepBackUsd,
  };
}

/** On real commits, four times the diff gives about twice the candidates. */
function candidatesIn(pass: Pass): number {
  return Math.sqrt(totalBytes(pass.pieces) / DIFF_BYTES_OF_FIRST_CANDIDATE);
}

function finding(pass: Pass, { finder, prompt, thorough }: ForecastInput): Calls {
  const diffBytes = totalBytes(pass.pieces);
  const lookupBytes = thorough ? MAX_FINDER_LOOKUP_BYTES / 4 : 0;
  return {
    model: finder,
    count: thorough ? THOROUGH_CALLS_A_PASS : 1,
    inputBytes: prompt.bytes + diffBytes + contextBytes(prompt.roomBytes, diffBytes) + lookupBytes,
    outputTokens: FINDER_BASE_OUTPUT_TOKENS + candidatesIn(pass) * OUTPUT_TOKENS_A_CANDIDATE,
    room: prompt.output,
  };
}

function verifying(candidates: number, { profiles, verify }: ForecastInput): Calls {
  const { system, output, caseBytes } = verifierLimits(profiles.verify);
  return {
    model: profiles.verify,
    count: verify ? candidates * VERIFIER_CALLS_A_CANDIDATE : 0,
    inputBytes: byteLength(system) + Math.min(caseBytes, VERIFIER_CASE_BYTES),
    outputTokens: VERIFIER_OUTPUT_TOKENS,
    room: output,
  };
}

function summarising(piece: Piece, { profiles }: ForecastInput): Calls {
  return {
    model: profiles.triage,
    count: 1,
    inputBytes: byteLength(SUMMARY_SYSTEM) + piece.bytes,
    outputTokens: SUMMARY_OUTPUT_TOKENS,
    room: fitOutput(profiles.triage, SUMMARY_OUTPUT),
  };
}

function tokensOf({ inputBytes, outputTokens, room }: Calls): TokenCounts {
  return { inputTokens: modelTokens(inputBytes), outputTokens: Math.ceil(Math.min(outputTokens, room.wanted)) };
}

function costOf(calls: Calls): number | null {
  return calls.model.price ? calls.count * calls.model.price.costUsd(tokensOf(calls)) : null;
}

function usdOf(calls: Calls[]): number {
  return calls.reduce((usd, call) => usd + (costOf(call) ?? 0), 0);
}

function reservationUsd({ model, inputBytes, room }: Calls): number {
  return model.price?.worstCaseUsd(inputBytes + OVERHEAD_BYTES, room.floor) ?? 0;
}
