import { byteLength } from "../../core/tokens.ts";
import type { ReplyFormat } from "../../ports/model.ts";
import type { Settings } from "../../settings/settings.ts";
import { fitOutput, needsBriefPrompts, promptRoomBytes } from "../prompt/token-limits.ts";
import { thinkingTokens, type ExpectedCalls, type Task, type TaskModels } from "../task.ts";
import { BRIEF_VERIFY_SYSTEM, RECHECK_SYSTEM, VERIFY_SYSTEM } from "./prompt.ts";
import type { VerifierReply } from "./reply.ts";

const FULL = { output: { wanted: 12_000, floor: 1500 }, caseBytes: 64_000 };
const BRIEF: typeof FULL = { output: { wanted: 600, floor: 300 }, caseBytes: 7000 };
const TYPICAL = { callsAClaim: 1.25, caseBytes: 10_000, outputTokens: 500, shareOfThinking: 0.25 };

export interface VerdictTask<T = VerifierReply> extends Task<T> {
  /** For the claim and all the code of every round. */
  caseBytes: number;
  expect(claims: number): ExpectedCalls;
}

export function verifierTask(profiles: TaskModels, settings: Settings, withFacts = false): VerdictTask {
  const brief = needsBriefPrompts(profiles.verify);
  const format = async (): Promise<ReplyFormat<VerifierReply>> =>
    (await import("./reply.ts")).verdictFormat(brief, withFacts);
  return verdictTask(brief ? BRIEF_VERIFY_SYSTEM : VERIFY_SYSTEM, format, profiles, settings);
}

export function recheckTask(profiles: TaskModels, settings: Settings): VerdictTask {
  return verdictTask(RECHECK_SYSTEM, async () => (await import("./reply.ts")).recheckFormat(), profiles, settings);
}

/** A question about one finding, to the `verify` model. */
function verdictTask<T>(
  system: string,
  format: Task<T>["format"],
  profiles: TaskModels,
  settings: Settings,
): VerdictTask<T> {
  const model = profiles.verify;
  const sizes = needsBriefPrompts(model) ? BRIEF : FULL;
  const output = fitOutput(model, sizes.output);
  const caseBytes = Math.min(sizes.caseBytes, promptRoomBytes(model, output) - byteLength(system));
  const expect = (claims: number): ExpectedCalls => ({
    task,
    count: claims * TYPICAL.callsAClaim,
    inputBytes: Math.min(caseBytes, TYPICAL.caseBytes),
    outputTokens: TYPICAL.outputTokens + thinkingTokens(profiles, settings) * TYPICAL.shareOfThinking,
  });
  const task: VerdictTask<T> = { role: "verify", model, system, output, format, caseBytes, expect };
  return task;
}
