import { messageOf } from "../../core/error.ts";
import type { Usage } from "../../core/report.ts";
import { formatUsd } from "../../core/text.ts";
import { NO_USAGE } from "../../core/usage.ts";
import type { Forecast } from "../plan/estimate.ts";
import type { Pass } from "../plan/pass.ts";
import type { Finder } from "./ask-finder.ts";
import { readPass } from "./read-pass.ts";
import { lose, mergeResults, type FindResult } from "./result.ts";

interface FindJob extends Pick<Finder, "task" | "models"> {
  passes: Pass[];
  /** Whether some of the change is in none of the passes. */
  partial: boolean;
  forecast: Forecast;
}

type PassResult = FindResult & { usage: Usage };

/** Pass 1 runs alone: it warms the provider's prompt cache, and shows what a pass really costs. Then the rest fan out. */
export async function find(job: FindJob): Promise<FindResult> {
  const { passes, models, forecast } = job;
  let candidatesToVerify = 0;
  const finder: Finder = {
    ...job,
    oneOfMany: passes.length > 1 || job.partial,
    keepBackUsd: () => forecast.keepBackUsd(candidatesToVerify),
  };
  const read = async (pass: Pass): Promise<PassResult> => {
    const expected = forecast.candidatesIn(pass);
    candidatesToVerify += expected;
    const result = await readGuarded(pass, finder);
    candidatesToVerify += result.candidates.length - expected;
    return result;
  };

  let overrun: Promise<string | undefined> | undefined;
  const readInTurn = async (pass: Pass): Promise<FindResult> => {
    if (overrun) {
      const message = await overrun;
      return message === undefined ? read(pass) : lose(pass.pieces, { cause: "cost-cap", message });
    }
    const opening = read(pass);
    overrun = opening.then((result) => projectOverrun(result, job));
    return opening;
  };
  return mergeResults(await models.each("find", passes, readInTurn));
}

/** One pass that fails, however it fails, loses only its own files. */
async function readGuarded({ pieces }: Pass, finder: Finder): Promise<PassResult> {
  const failed = (message: string): PassResult => {
    const cause = finder.models.isStopped(finder.task) ? "interrupted" : "unavailable";
    return { ...lose(pieces, { cause, message }), usage: NO_USAGE };
  };
  if (finder.models.isStopped(finder.task)) return failed("");
  return readPass(pieces, finder).catch((error: unknown) =>
    failed(`A pass could not be prepared: ${messageOf(error)}`),
  );
}

/** Why the other passes must not start, if the first one's real cost says that they would pass the cap. */
function projectOverrun(opening: PassResult, { passes, forecast, models }: FindJob): string | undefined {
  const { maxCostUsd } = models.settings;
  const expectedUsd = forecast.findingUsd(passes.slice(0, 1));
  if (maxCostUsd === undefined || expectedUsd === 0 || opening.read.length === 0) return undefined;

  const firstUsd = opening.usage.costUsd ?? 0;
  const restUsd = forecast.findingUsd(passes.slice(1)) * (firstUsd / expectedUsd);
  const totalUsd = (models.usage().costUsd ?? 0) + restUsd + forecast.followingUsd(opening.candidates.length);
  if (totalUsd <= maxCostUsd) return undefined;
  return (
    `The first pass cost ${formatUsd(firstUsd)}, which puts the whole review at about ${formatUsd(totalUsd)}, ` +
    `over maxCostUsd (${formatUsd(maxCostUsd)}). The other passes were not started; raise the cap to read them.`
  );
}
