import { openRepository } from "../../adapters/forge/open.ts";
import { repositoryOfUrl, resolveRepository } from "../../adapters/forge/target.ts";
import type { OnProgress } from "../../core/report.ts";
import { countStats, type Stats } from "../../stats/count.ts";
import { readReviewed } from "../../stats/read.ts";
import type { CommonOptions, InProcess } from "./options.ts";
import { loadLocalSettings } from "./settings.ts";

interface StatsOptions extends InProcess<CommonOptions> {
  url: string | undefined;
  since: Date | undefined;
  onProgress: OnProgress;
}

/** What the reviews on a repository cost and what came of them, from the records on its forge. */
export async function runStats(options: StatsOptions): Promise<Stats> {
  const { url, since, env, onProgress } = options;
  const { settings } = await loadLocalSettings(options);
  const target = url === undefined ? await resolveRepository(options) : repositoryOfUrl(url, env);
  const forge = await openRepository(target, options);
  forge.believe(settings.reviewerAccounts);
  const { pullRequests, warnings } = await readReviewed(forge, since, onProgress);
  return { repository: target.repository, since: since?.toISOString() ?? null, ...countStats(pullRequests), warnings };
}
