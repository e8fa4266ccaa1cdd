import type { Change, FileDiff } from "../../core/change.ts";
import { ReticleError } from "../../core/error.ts";
import type { Estimate, Unread } from "../../core/report.ts";
import { plural } from "../../core/text.ts";
import { BYTES_PER_PACKED_TOKEN, DEFAULT_WINDOW_TOKENS } from "../../core/tokens.ts";
import type { Warning } from "../../core/warning.ts";
import { capFor } from "../../findings/select.ts";
import type { ModelProfile, ModelProfiles } from "../../ports/model.ts";
import type { Source } from "../../ports/source.ts";
import { limitOf, type Settings } from "../../settings/settings.ts";
import { candidatesIn, finderTask, type FinderTask } from "../find/task.ts";
import { rankTask } from "../rank/task.ts";
import { reproduceTask } from "../reproduce/task.ts";
import type { ExpectedCalls, TaskModels } from "../task.ts";
import { recheckTask, verifierTask } from "../verify/task.ts";
import { createForecast, type Forecast } from "./estimate.ts";
import type { PassLimits } from "./fill.ts";
import { pack, type Packing } from "./pack.ts";
import { leaveOut, pieceOf, type LeftOut } from "./pass.ts";
import { rankFiles } from "./rank.ts";
import { retrievalQuery, scoreByKeywords } from "./relevance.ts";
import type { PackInput } from "./strategy.ts";

const MIN_DIFF_BYTES = 500;

export interface PlanInput {
  /** Its `files` are those of the scope, and its `since` the scope's. */
  change: Change;
  /** What triage left out of them. */
  unread: Map<string, Unread>;
  source: Source;
  settings: Settings;
  verify: boolean;
  /** Undefined when there is no model. */
  profiles: ModelProfiles | undefined;
  /** How many remembered findings await a verdict. */
  rechecks: number;
  /** What the team's facts add to a request. */
  factBytes: number;
  reproduce: boolean;
}

/** Everything that is decided before a model is called. `plan` shows it and `review` carries it out. */
export interface ReviewPlan {
  packing: Packing;
  packInput: PackInput;
  /** The files that were left out before packing. */
  leftOut: LeftOut[];
  finder: FinderTask;
  forecast: Forecast;
  estimate: Estimate;
  warnings: Warning[];
}

export async function makePlan(input: PlanInput): Promise<ReviewPlan> {
  const { change, unread, source, settings } = input;
  const profiles = input.profiles ?? unknownProfiles(settings);
  const ranked = rankFiles(change.files.filter(({ path }) => !unread.has(path)));
  const files = ranked.slice(0, settings.maxFiles);
  const finder = await finderTask({ ...input, files, profiles });
  const forecast = forecastFor(finder, profiles, input);

  const query = retrievalQuery(change);
  let scores: Promise<number[]> | undefined;
  const packInput: PackInput = {
    ranked: files.map(pieceOf),
    limits: limitsFor(finder, settings),
    change,
    settings,
    profiles,
    scoreRelevance: async () => (query === "" ? undefined : (scores ??= scoreByKeywords(query, files))),
  };
  const packing = await pack({
    ...packInput,
    estimate: (packed) => forecast.estimate(packed),
    listRepository: () => source.list("head"),
  });
  const leftOut = [
    ...leftOutByTriage(change.files, unread),
    ...leaveOut(ranked.slice(files.length).map(pieceOf), { outcome: "skipped", reason: "max-files" }),
  ];
  const { warnings } = finder.guidelines;
  return { packing, packInput, leftOut, finder, forecast, estimate: forecast.estimate(packing), warnings };
}

export function leftOutByTriage(files: FileDiff[], unread: Map<string, Unread>): LeftOut[] {
  return files.flatMap((diff) => {
    const why = unread.get(diff.path);
    return why ? [{ diff, why }] : [];
  });
}

function forecastFor(finder: FinderTask, profiles: TaskModels, input: PlanInput): Forecast {
  const { change, settings, verify, rechecks, reproduce, factBytes } = input;
  const withFacts = (calls: ExpectedCalls): ExpectedCalls => ({ ...calls, inputBytes: calls.inputBytes + factBytes });
  const tester = reproduceTask(profiles, settings);
  const verifier = verifierTask(profiles, settings);
  const rechecker = recheckTask(profiles, settings);
  const ranker = rankTask(profiles, settings);
  return createForecast({
    candidatesIn,
    finding: (pass) => finder.expect(pass),
    following: (candidates) => [
      ...(verify ? [withFacts(verifier.expect(candidates))] : []),
      ...(rechecks > 0 ? [rechecker.expect(rechecks)] : []),
      ...(ranker ? [ranker.expect(candidates)] : []),
      // The findings that facts may demote are ranked apart from the others.
      ...(ranker && factBytes > 0 ? [withFacts(ranker.expect(candidates))] : []),
      ...(reproduce ? [tester.expect(Math.min(candidates, capFor(change.files, settings)))] : []),
    ],
  });
}

function limitsFor({ maxDiffBytes: windowBytes, model }: FinderTask, settings: Settings): PassLimits {
  if (windowBytes < MIN_DIFF_BYTES) {
    throw new ReticleError(
      "settings",
      `The window of ${model.id} (${plural(model.contextWindow, "token")}) leaves no room for code beside the ` +
        "instructions. Raise contextWindow, or shorten codingStandards and pathInstructions.",
    );
  }
  const passBytes = Math.min(windowBytes, settings.maxChunkTokens * BYTES_PER_PACKED_TOKEN);
  return { passBytes, windowBytes, maxPasses: limitOf(settings, "maxChunks") };
}

/** `plan` needs no key, so without a model it plans for an ordinary one of unknown price. */
function unknownProfiles({ contextWindow = DEFAULT_WINDOW_TOKENS }: Settings): TaskModels {
  const model: ModelProfile = {
    id: "the model",
    contextWindow,
    maxOutputTokens: Infinity,
    price: undefined,
    small: false,
  };
  return { review: model, verify: model, triage: model, deep: model };
}
