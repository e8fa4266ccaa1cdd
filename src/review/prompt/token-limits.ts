import type { ModelProfile, ModelRequest } from "../../ports/model.ts";
import { BYTES_PER_MODEL_TOKEN } from "../../core/tokens.ts";

export type OutputTokens = ModelRequest<unknown>["outputTokens"];

/** Below this, the full prompts would crowd out the code. */
const ROOMY_WINDOW_TOKENS = 24_000;

/** The reply's schema and the chat template count against the window too. */
const ENVELOPE_BYTES = 1500;

export function needsBriefPrompts(model: ModelProfile): boolean {
  return model.small || model.contextWindow < ROOMY_WINDOW_TOKENS;
}

/** A role's room for its reply, cut down to what this model can write and to a quarter of its window. */
export function fitOutput(model: ModelProfile, ideal: OutputTokens): OutputTokens {
  const wanted = Math.min(ideal.wanted, model.maxOutputTokens, Math.floor(model.contextWindow / 4));
  return { wanted, floor: Math.min(ideal.floor, wanted) };
}

export function promptRoomBytes(model: ModelProfile, output: OutputTokens): number {
  return Math.floor((model.contextWindow - output.wanted) * BYTES_PER_MODEL_TOKEN) - ENVELOPE_BYTES;
}
