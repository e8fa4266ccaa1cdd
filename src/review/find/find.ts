import pMap from "p-map";
import { messageOf } from "../../core/error.ts";
import type { Models } from "../../ports/model.ts";
import type { OnProgress, Usage } from "../../core/report.ts";
import { finderRole, type Settings } from "../../settings/settings.ts";
import { formatUsd } from "../../core/text.ts";
import { NO_USAGE } from "../../core/usage.ts";
import type { Forecast } from "../plan/estimate.ts";
import type { Pass } from "../plan/pass.ts";
import { readOnce, type Finder } from "./finder.ts";
import { lose, mergeResults, type FindResult } from "./result.ts";
import { readPass } from "./read-pass.ts";
import { readThoroughly } from "./thorough.ts";

export interface FindJob extends Pick<Finder, "prompt" | "codebase" | "signal"> {
  passes: Pass[];
  /** Whether some of the change is in none of the passes. */
  partial: boolean;
  models: Models;
  forecast: Forecast;
  settings: Settings;
  concurrency: number;
  onProgress: OnProgress;
}

/** Pass 1 runs alone: it warms the provider's prompt cache, and shows what a pass really costs. Then the rest fan out. */
export async function find(job: FindJob): Promise<FindResult> {
  const { passes, models, forecast, settings, onProgress } = job;
  const [first, ...rest] = passes;
  if (!first) return mergeResults([]);

  let candidatesToVerify = 0;
  let done = 0;
  const finder: Finder = {
    ...job,
    model: models[finderRole(settings)],
    oneOfMany: rest.length > 0 || job.partial,
    keepBackUsd: () => forecast.keepBackUsd(candidatesToVerify),
  };
  const run = async (pass: Pass): Promise<FindResult & { usage: Usage }> => {
    const expected = forecast.candidatesIn(pass);
    candidatesToVerify += expected;
    const result = await readGuarded(pass, finder, settings.thorough);
    candidatesToVerify += result.candidates.length - expected;
    onProgress({ kind: "step", step: "find", done: ++done, total: passes.length });
    return result;
  };

  onProgress({ kind: "step", step: "find", done, total: passes.length });
  const opening = await run(first);
  const overrun = projectOverrun(opening, first, rest, job);
  if (overrun !== undefined) {
    const unread = rest.flatMap((pass) => pass.pieces);
    return mergeResults([opening, lose(unread, { cause: "cost-cap", message: overrun })]);
  }
  return mergeResults([opening, ...(await pMap(rest, run, { concurrency: job.concurrency }))]);
}

/** One pass that fails, however it fails, loses only its own files. */
async function readGuarded(
  { pieces }: Pass,
  finder: Finder,
  thorough: boolean,
): Promise<FindResult & { usage: Usage }> {
  try {
    finder.signal.throwIfAborted();
    return await readPass(pieces, finder, thorough ? readThoroughly : readOnce);
  } catch (error) {
    const cause = finder.signal.aborted ? "interrupted" : "unavailable";
    return {
      ...lose(pieces, { cause, message: `A pass could not be prepared: ${messageOf(error)}` }),
      usage: NO_USAGE,
    };
  }
}

/** Why the other passes must not start, if the first one's real cost says that they would pass the cap. */
function projectOverrun(
  opening: FindResult & { usage: Usage },
  first: Pass,
  rest: Pass[],
  job: FindJob,
): string | undefined {
  const { forecast, models } = job;
  const { maxCostUsd } = job.settings;
  const expectedUsd = forecast.findingUsd([first]);
  if (maxCostUsd === undefined || rest.length === 0 || expectedUsd === 0 || opening.read.length === 0) return undefined;

  const firstUsd = opening.usage.costUsd ?? 0;
  const restUsd = forecast.findingUsd(rest) * (firstUsd / expectedUsd);
  const totalUsd = (models.usage().costUsd ?? 0) + restUsd + forecast.verifyingUsd(opening.candidates.length);
  if (totalUsd <= maxCostUsd) return undefined;
  return (
    `The first pass cost ${formatUsd(firstUsd)}, which puts the whole review at about ${formatUsd(totalUsd)}, ` +
    `over maxCostUsd (${formatUsd(maxCostUsd)}). The other passes were not started; raise the cap to read them.`
  );
}
