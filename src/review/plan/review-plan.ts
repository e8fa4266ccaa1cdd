import type { FileDiff } from "../../core/change.ts";
import { ReticleError } from "../../core/error.ts";
import type { ModelProfiles, ModelProfile } from "../../ports/model.ts";
import type { Estimate, Unread } from "../../core/report.ts";
import { fitOutput, promptRoomBytes } from "../prompt/token-limits.ts";
import { limitOf, finderRole, type Settings } from "../../settings/settings.ts";
import { plural } from "../../core/text.ts";
import { byteLength, BYTES_PER_PACKED_TOKEN } from "../../core/tokens.ts";
import type { Warning } from "../../core/warning.ts";
import { prepareFinderPrompt, type FinderPrompt } from "../find/finder-prompt.ts";
import { diffRoomBytes, SUMMARY_OUTPUT } from "../find/limits.ts";
import { SUMMARY_SYSTEM } from "./strategies/summary-prompt.ts";
import { createForecast, type Forecast } from "./estimate.ts";
import type { PassLimits } from "./fill.ts";
import { pack, type Packing } from "./pack.ts";
import { leaveOut, pieceOf, type LeftOut } from "./pass.ts";
import { rankFiles } from "./rank.ts";
import { retrievalQuery, scoreByKeywords } from "./relevance.ts";
import type { PlanJob } from "../job.ts";

const DEFAULT_WINDOW_TOKENS = 128_000;
const MIN_DIFF_BYTES = 500;

export interface Triaged {
  kept: FileDiff[];
  unread: Map<string, Unread>;
}

export type Scorer = (query: string, files: FileDiff[]) => Promise<number[]>;

/** Everything that is decided before a model is called. `plan` shows it and `review` carries it out. */
export interface ReviewPlan {
  packing: Packing;
  /** Every file, or part of one, that is in no pass. */
  leftOut: LeftOut[];
  prompt: FinderPrompt;
  limits: PassLimits;
  summaryInputBytes: number;
  forecast: Forecast;
  estimate: Estimate;
  warnings: Warning[];
}

export async function makePlan(job: PlanJob, triaged: Triaged, score: Scorer = scoreByKeywords): Promise<ReviewPlan> {
  const { change, source, settings, verify } = job;
  const profiles = job.profiles ?? unknownProfiles(settings);
  const finder = profiles[finderRole(settings)];

  const ranked = rankFiles(triaged.kept);
  const files = ranked.slice(0, settings.maxFiles);
  const prompt = await prepareFinderPrompt({ change, files, unread: triaged.unread, source, settings, model: finder });
  const limits = limitsFor(prompt, finder, settings);
  const summaryRoomBytes = promptRoomBytes(profiles.triage, fitOutput(profiles.triage, SUMMARY_OUTPUT));
  const summaryInputBytes = Math.min(
    settings.maxChunkTokens * BYTES_PER_PACKED_TOKEN,
    summaryRoomBytes - byteLength(SUMMARY_SYSTEM),
  );
  const forecast = createForecast({ profiles, finder, prompt, thorough: settings.thorough, verify });

  const query = retrievalQuery(change);
  let scores: Promise<number[]> | undefined;
  const packing = await pack({
    ranked: files.map(pieceOf),
    limits,
    summaryInputBytes,
    settings,
    scoreRelevance: async () => (query === "" ? undefined : (scores ??= score(query, files))),
    estimate: (packed) => forecast.estimate(packed),
    listRepository: () => source.list("head"),
  });

  const leftOut = [
    ...leftOutByTriage(change.files, triaged),
    ...leaveOut(ranked.slice(files.length).map(pieceOf), { outcome: "skipped", reason: "max-files" }),
    ...packing.leftOut,
  ];
  const warnings = [...change.warnings, ...prompt.warnings];
  return {
    packing,
    leftOut,
    prompt,
    limits,
    summaryInputBytes,
    forecast,
    estimate: forecast.estimate(packing),
    warnings,
  };
}

export function leftOutByTriage(files: FileDiff[], { unread }: Triaged): LeftOut[] {
  return files.flatMap((diff) => {
    const why = unread.get(diff.path);
    return why ? [{ diff, why }] : [];
  });
}

function limitsFor(prompt: FinderPrompt, finder: ModelProfile, settings: Settings): PassLimits {
  const windowBytes = diffRoomBytes(prompt.roomBytes);
  if (windowBytes < MIN_DIFF_BYTES) {
    throw new ReticleError(
      "settings",
      `The window of ${finder.id} (${plural(finder.contextWindow, "token")}) leaves no room for code beside the ` +
        "instructions. Raise contextWindow, or shorten codingStandards and pathInstructions.",
    );
  }
  const passBytes = Math.min(windowBytes, settings.maxChunkTokens * BYTES_PER_PACKED_TOKEN);
  return { passBytes, windowBytes, maxPasses: limitOf(settings, "maxChunks") };
}

/** `plan` needs no key, so without a model it plans for an ordinary one of unknown price. */
function unknownProfiles({
  contextWindow = DEFAULT_WINDOW_TOKENS,
}: Settings): Omit<ModelProfiles, "provider" | "embed"> {
  const model: ModelProfile = {
    id: "the model",
    contextWindow,
    maxOutputTokens: Infinity,
    price: undefined,
    small: false,
  };
  return { review: model, verify: model, triage: model, deep: model };
}
