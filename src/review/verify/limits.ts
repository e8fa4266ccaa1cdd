import type { ModelProfile } from "../../ports/model.ts";
import { fitOutput, needsBriefPrompts, promptRoomBytes, type OutputTokens } from "../prompt/token-limits.ts";
import { byteLength } from "../../core/tokens.ts";
import { BRIEF_VERIFY_SYSTEM } from "./brief-prompt.ts";
import { VERIFY_SYSTEM } from "./prompt.ts";

const FULL = { system: VERIFY_SYSTEM, output: { wanted: 12_000, floor: 1500 }, caseBytes: 64_000 };
const BRIEF: typeof FULL = { system: BRIEF_VERIFY_SYSTEM, output: { wanted: 600, floor: 300 }, caseBytes: 7000 };

export interface VerifierLimits {
  brief: boolean;
  system: string;
  output: OutputTokens;
  /** For the claim and all the code of every round. */
  caseBytes: number;
}

export function verifierLimits(model: ModelProfile): VerifierLimits {
  const brief = needsBriefPrompts(model);
  const { system, output: idealOutput, caseBytes } = brief ? BRIEF : FULL;
  const output = fitOutput(model, idealOutput);
  return { brief, system, output, caseBytes: Math.min(caseBytes, promptRoomBytes(model, output) - byteLength(system)) };
}
